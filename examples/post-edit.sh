#!/bin/sh
# Trains a translator that corrects another system's output.
#
#   examples/post-edit.sh 'COMMAND' SOURCE REFERENCE MODEL [options of `dunnock mt train`]
#
# COMMAND translates standard input line by line, and must not have been trained on SOURCE: it has to make
# the errors that it makes on new text. Afterwards: COMMAND < text | dunnock mt translate MODEL
set -eu
[ $# -ge 4 ] || { echo "usage: $0 COMMAND SOURCE REFERENCE MODEL [OPTION...]" >&2; exit 2; }
command=$1 source=$2 reference=$3 model=$4
shift 4
drafts=$(mktemp)
trap 'rm "$drafts"' EXIT
sh -c "$command" <"$source" >"$drafts"
"${DUNNOCK:-dunnock}" mt train "$drafts" "$reference" -o "$model" "$@"
