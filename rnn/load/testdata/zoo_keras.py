"""Saves models with whichever Keras, 2 or 3, is installed: python zoo_keras.py DIR"""
import keras
import numpy as np
from keras import layers as L

from zoo import IDS, OUT, expect

MAJOR = keras.__version__[0]
E, H = 3, 5
random = np.random.default_rng(0)


def save(name, model, refused=None, one_hot=False, shortest=1, extensions=(".keras", ".h5")):
    if not model.built:
        model.build((None, None))
    model.set_weights([random.uniform(0.5 if "variance" in v.name else -1, 1, v.shape) for v in model.weights])

    def run(word):
        x = np.eye(IDS, dtype="float32")[[word]] if one_hot else np.array([word])
        y = model(x, training=False)
        y = y["label"] if isinstance(y, dict) else y
        y = np.array(keras.ops.convert_to_numpy(y) if MAJOR == "3" else y)[0]
        return y[-1] if y.ndim == 2 else y

    for extension in extensions:
        file = f"keras{MAJOR}-{name}{extension}"
        model.save(str(OUT / file))
        expect(file, run, refused, shortest)


def ids():
    return keras.Input((None,), dtype="int32")


def stack(*layers, mask=False):
    return keras.Sequential([ids(), L.Embedding(IDS, E, mask_zero=mask), *layers])


def graph(build, mask=False):
    x = ids()
    return keras.Model(x, build(L.Embedding(IDS, E, mask_zero=mask)(x)))


def seq(cell, units=H, **settings):
    return cell(units, return_sequences=True, **settings)


def states(x):
    lower, h = seq(L.GRU, 4, return_state=True)(x)
    _, _, c = L.LSTM(H, return_state=True)(lower)
    return L.Dense(2)(L.Concatenate()([c, h]))


def reversed_creation(x):
    top, bottom = L.Dense(H), L.Dense(H, activation="tanh")
    return top(bottom(L.GRU(H)(x)))


def namesake(base):
    """Returns a subclass that has the name of its base."""
    return type(base.__name__, (base,), {"__module__": "__main__"})


def shared(x):
    dense = L.Dense(H)
    return dense(dense(L.GRU(H)(x)))


trained = stack(L.SpatialDropout1D(0.2), seq(L.LSTM, dropout=0.1), L.GRU(4), L.Dropout(0.5), L.Dense(3, activation="relu"), L.Dense(1, activation="sigmoid"), mask=True)
trained.compile("adam", "binary_crossentropy", metrics=["accuracy", keras.metrics.AUC()])
trained.fit(np.ones((2, 3), "int32"), np.ones((2, 1)), verbose=0)
save("trained", trained)
save("hard-sigmoid", stack(seq(L.GRU, reset_after=False, recurrent_activation="hard_sigmoid"), L.LSTM(H, recurrent_activation="hard_sigmoid"), L.Dense(2, activation="softmax")))
save("no-bias", stack(seq(L.SimpleRNN, activation="relu", use_bias=False), seq(L.LSTM, activation="relu"), L.GRU(H, use_bias=False), L.Dense(2, use_bias=False)))
save("norms", stack(L.LayerNormalization(), L.Dense(4, activation="tanh"), seq(L.GRU), L.BatchNormalization(), L.Dense(3), L.LSTM(H),
                    L.BatchNormalization(center=False), L.LayerNormalization(scale=False), L.Dense(2), L.Softmax(), mask=True))
names = ["gelu", "swish", "elu", "hard_sigmoid", "sigmoid", "leaky_relu"]
save("activations", stack(L.GRU(H), *[L.Dense(4, activation=n) for n in names], L.LeakyReLU(0.4), L.Dense(4), L.ELU(0.5), L.Dense(4),
                          L.ReLU(negative_slope=0.1), L.Flatten(), L.Dense(3), L.Activation("log_softmax")))
save("hard-sigmoid-output", stack(L.GRU(H), L.Dense(1, activation="hard_sigmoid")))
save("layer-as-activation", stack(L.GRU(H), L.Dense(4, activation=L.LeakyReLU(0.4)), L.Dense(1)))
save("every-step", stack(seq(L.LSTM), L.TimeDistributed(L.Dense(4, activation="tanh")), L.Dense(2)))
save("cell", stack(L.RNN(L.GRUCell(H)), L.Dense(1), L.Activation("sigmoid")))
save("one-hot", keras.Sequential([keras.Input((None, IDS)), L.Masking(), L.LSTM(H), L.Dense(2)]), one_hot=True)
save("one-hot-dense", keras.Sequential([keras.Input((None, IDS)), L.Dense(E), L.LSTM(H), L.Dense(2)]), one_hot=True)
x = keras.Input((None, IDS))
save("one-hot-graph", keras.Model(x, L.Dense(2)(L.GRU(H)(L.Masking()(x)))), one_hot=True)
save("functional", graph(lambda x: L.Dense(2, name="dense_7")(L.Dropout(0.1)(L.GRU(H)(L.Dropout(0.1)(seq(L.LSTM)(x))))), mask=True))
save("states", graph(states, mask=True))
save("last-step", graph(lambda x: L.Dense(2)(seq(L.GRU)(x)[:, -1, :])))
save("reversed", graph(reversed_creation))
save("nested", graph(lambda x: keras.Sequential([L.Dense(H, activation="relu"), L.BatchNormalization(), L.Dense(2)])(L.GRU(H)(x))))
save("encoder", keras.Sequential([ids(), graph(L.LSTM(H), mask=True), L.Dense(2)]))
save("masked-steps", stack(seq(L.GRU), L.TimeDistributed(L.Dense(1, activation="sigmoid")), mask=True))
save("masked-nested", graph(lambda x: keras.Sequential([L.LSTM(H), L.Dense(2)])(x), mask=True))
save("masked-dense", graph(lambda x: L.Dense(2)(L.GRU(H)(L.LeakyReLU()(L.TimeDistributed(L.Dense(4))(x)))), mask=True))
save("no-input", keras.Sequential([L.Embedding(IDS, E), L.GRU(H), L.Dense(2)]))
if MAJOR == "3":
    # CategoryEncoding drops a time axis of length 1, and then Keras fails.
    save("encoded", keras.Sequential([ids(), L.CategoryEncoding(IDS, output_mode="one_hot"), L.GRU(H), L.Dense(2)]), shortest=2)
save("deep", stack(L.GRU(H), *[L.Dense(H, activation="tanh") for _ in range(40)]))
x = ids()
save("named-ports", keras.Model(x, {"label": L.Dense(2)(L.GRU(H)(L.Embedding(IDS, E)(x)))}))
passing = [L.Activation("tanh"), L.GaussianNoise(1), L.GaussianDropout(0.5), L.AlphaDropout(0.5), L.ActivityRegularization(0.1), L.ELU(), L.ReLU()]
save("mask-passes", stack(*passing, L.LSTM(H), L.Dense(2), mask=True))
save("mask-identity", stack(L.Identity(), L.GRU(H), mask=True), MAJOR == "2" and "mask")
save("mask-replaced", stack(L.Masking(), L.GRU(H), L.Dense(2), mask=True))
save("masked-last-step", graph(lambda x: L.Dense(2)(seq(L.LSTM)(x)[:, -1]), mask=True))
save("masked-elman", stack(seq(L.SimpleRNN), L.SimpleRNN(H), L.Dense(1), mask=True))
save("masked-inner-graph", keras.Sequential([ids(), graph(seq(L.LSTM), mask=True), L.GRU(H), L.Dense(2)]))
save("masked-inner-stack", keras.Sequential([ids(), stack(seq(L.LSTM), mask=True), L.GRU(H), L.Dense(2)]))
x = keras.Input((None, E))
save("masked-into-graph", stack(keras.Model(x, L.GRU(H)(x)), L.Dense(2), mask=True))
save("masked-into-model", graph(keras.Model(x, L.GRU(H)(x)), mask=True))
save("frozen", stack(L.GRU(H, trainable=False), L.BatchNormalization(trainable=False), L.Dense(2, kernel_regularizer="l2", kernel_constraint="non_neg")))
save("names", stack(L.GRU(H, name="dense"), L.Dense(H, name="gru_1"), L.Dense(2, name="Output-1")))
save("callables", stack(L.GRU(H, activation=keras.activations.relu), L.Dense(2, activation=keras.activations.softmax)))
save("doubles", stack(L.GRU(H, dtype="float64"), L.Dense(2, dtype="float64")))
save("stacked-cells", stack(L.RNN([L.GRUCell(4), L.LSTMCell(H)]), L.Dense(2)), "cell other than")
whole = graph(lambda x: L.Dense(2)(L.Dense(3, name="middle")(L.GRU(H)(x))))
save("cut", keras.Model(whole.input, L.Dense(1)(whole.get_layer("middle").output)))
save("reused", keras.Sequential([ids(), *whole.layers[1:]]))
if MAJOR == "3":
    x = ids()
    h = keras.ops.tanh(L.Dense(3)(keras.ops.relu(L.GRU(H)(keras.ops.one_hot(x, IDS)))))
    save("operations", keras.Model(x, keras.ops.sigmoid(L.Dense(1)(keras.activations.relu(h, negative_slope=0.3)))))
    save("softmax-operation", graph(lambda x: keras.ops.softmax(L.Dense(2)(L.GRU(H)(x)))))
    save("lora", stack(L.GRU(H), L.Dense(2, lora_rank=1)), extensions=[".keras"])
    save("mask-dropped", graph(lambda x: L.GRU(H)(keras.activations.relu(x, negative_slope=0.3)), mask=True))
    save("mask-dropped-tanh", graph(lambda x: L.GRU(H)(keras.ops.tanh(x)), mask=True))
x = ids()
save("listed-ports", keras.Model([x], [L.Dense(2)(L.GRU(H)(L.Embedding(IDS, E)(x)))]))

save("bidirectional", stack(L.Bidirectional(L.GRU(H)), L.Dense(2)), "backwards")
save("backwards", stack(L.GRU(H, go_backwards=True), L.Dense(2)), "go_backwards")
save("stateful", keras.Sequential([keras.Input((None,), batch_size=1), L.Embedding(IDS, E), L.GRU(H, stateful=True)]), "stateful")
save("pooled", stack(seq(L.GRU), L.GlobalMaxPooling1D(), L.Dense(2)), "mixes the steps")
save("convolution", stack(L.Conv1D(3, 2), L.GRU(H), L.Dense(2)), "Conv1D")
save("lambda", stack(L.GRU(H), L.Lambda(lambda h: -h), L.Dense(2)), "Lambda")
save("selu", stack(L.GRU(H), L.Dense(2, activation="selu")), "selu")
save("relu6", stack(L.GRU(H), L.ReLU(6), L.Dense(2)), "max_value")
save("first-step", graph(lambda x: L.Dense(2)(seq(L.GRU)(x)[:, 0, :])), "last step")
save("side-by-side", graph(lambda x: L.Dense(2)(L.Concatenate()([L.GRU(H)(x), L.GRU(H)(x)]))), "side by side")
save("residual", graph(lambda x: L.GRU(H)(L.Add()([x, seq(L.GRU, E)(x)]))), "takes 2 inputs")
save("shared", graph(shared), "used 2 times")
save("always-dropout", graph(lambda x: L.Dropout(0.5)(L.GRU(H)(x), training=True)), "training")
save("initial-state", graph(lambda x: L.GRU(H)(x, initial_state=L.GRU(H)(x))), "exec:")
# An HDF5 file does not mark a subclass among a model's own layers.
save("namesake-layer", stack(L.GRU(H), namesake(L.Dense)(2)), "custom layer", extensions=[".keras"])
save("namesake-model", namesake(keras.Sequential)([ids(), L.Embedding(IDS, E), L.GRU(H)]), "subclass", extensions=[".keras"])
save("namesake-cell", stack(L.RNN(namesake(L.GRUCell)(H))), "cell other than")
save("namesake-wrapped", stack(seq(L.GRU), L.TimeDistributed(namesake(L.Dense)(2))), "custom layer")
trained.save_weights(str(OUT / f"keras{MAJOR}.weights.h5"))
expect(f"keras{MAJOR}.weights.h5", None, "save_weights")
