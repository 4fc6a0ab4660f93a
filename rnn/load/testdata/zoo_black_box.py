"""Saves models for the adapters' tests. From the project's root: python rnn/load/testdata/zoo_black_box.py DIR"""
import sys

import keras
import torch
from keras import layers as L
from safetensors.torch import save_file

from zoo import IDS, OUT, expect

sys.path.insert(0, "")  # a pickled module names its class as the adapter will find it
from rnn.load.testdata.both_ways import Net

net = Net()
save_file(net.state_dict(), OUT / "both-ways.safetensors")
torch.save({"epoch": 1, "model_state_dict": torch.nn.DataParallel(net).state_dict()}, OUT / "both-ways.pt")
torch.save(net, OUT / "both-ways-module.pt")
torch.jit.script(net).save(OUT / "both-ways-script.pt")
for ending in (".safetensors", ".pt", "-module.pt", "-script.pt"):
    expect("both-ways" + ending, lambda word: net.eval()(torch.tensor([word]))[0].tolist())

model = keras.Sequential([keras.Input((None,), dtype="int32"), L.Embedding(IDS, 3), L.Bidirectional(L.LSTM(5)), L.Dense(1, activation="sigmoid")])
for ending in (".keras", ".h5"):
    model.save(str(OUT / ("both-ways" + ending)))
    expect("both-ways" + ending, lambda word: model.predict(keras.ops.array([word]), verbose=0)[0])
