#!/bin/sh
# Installs the peers into the folder $1, once.
set -eu
env=$1
[ ! -e "$env/ready" ] || exit 0

if command -v micromamba >/dev/null; then
	case $env in /*) ;; *) env=$PWD/$env ;; esac
	micromamba create -q -y -p "$env" --override-channels -c conda-forge pytorch-cpu onnx 'onnxruntime=*=*cpu*' pip
else
	python3 -m venv "$env"
	"$env/bin/python" -m pip install -q torch onnx onnxruntime
fi
"$env/bin/python" -m pip install -q --retries 0 aalpy || echo "AALpy could not be installed, so it is left out."
touch "$env/ready"
