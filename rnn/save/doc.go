// Package save encodes networks as ONNX and as safetensors, or puts new weights
// into a copy of the file that a network came from. What it returns computes
// the network exactly; a network that a format cannot hold is an error.
package save
