#!/bin/sh
# Makes FOLDER a git repo that holds the example program and its scenarios: copy.sh FOLDER
set -eu
cp -R "$(dirname "$0")/orders" "$1"
cd "$1"
git init --quiet
git config user.name Demo
git config user.email demo@example.com
git config commit.gpgSign false
