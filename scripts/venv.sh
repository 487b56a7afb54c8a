#!/bin/sh
# venv.sh FOLDER REQUIREMENTS
#
# Makes FOLDER a Python virtual environment with these requirements, unless it already is one.
set -eu

folder=$1
requirements=$2

if ! cmp -s "$requirements" "$folder/requirements.txt"; then
    python3 -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --no-compile --requirement "$requirements"
    cp "$requirements" "$folder/requirements.txt"
fi
