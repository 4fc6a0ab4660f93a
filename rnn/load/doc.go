// Package load reads a recurrent network from the file that its framework
// saved: ONNX, safetensors, PyTorch or Keras.
//
// A file is read exactly or refused. Nothing in it is run, every weight in it
// must have a place in the network, and whatever had to be assumed comes back
// as a notice.
package load
