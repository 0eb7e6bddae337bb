# What the recipes share. Each step writes its result whole, and is skipped once that exists.
set -euo pipefail

recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$(dirname "$recipes")")
[[ -d $root/.venv/bin && -z ${VIRTUAL_ENV:-}${CONDA_PREFIX:-} ]] && PATH=$root/.venv/bin:$PATH
source_language=${pair%-*} target_language=${pair#*-}

usage() {
    cat <<END
usage: $pair.sh [OPTION]... [TARGET]... [-- FAIRSEQ_TRAIN_FLAGS]

Targets (default: $default_target): $known_targets

  --work DIR       where everything is written (default: runs/$pair, or runs/$pair.small)
  --corpora DIR    where the unpacked corpora are (default: corpora)
  --data TABLE     use this table of triplets in place of every corpus
  --systems 'A B'  only these rows of a table
  --seeds '1 2'    in place of the paper's
  --backbone B     in place of bert-base-multilingual-cased
  --engine MODEL   the Hugging Face model that translates SATED
  --small          try the pipeline: a tiny network, a few updates and, without --data, a sample
END
}

refuse() {
    echo "$pair.sh: $*" >&2
    exit 2
}

work='' corpora=corpora table='' only='' seeds='' backbone='' engine='' small='' targets=() flags=()
while (($#)); do
    case $1 in
        --work | --corpora | --data | --systems | --seeds | --backbone | --engine)
            (($# > 1)) || refuse "$1 needs a value."
            name=${1#--} name=${name/data/table}
            printf -v "${name/systems/only}" %s "$2"
            shift
            ;;
        --small) small=.small ;;
        -h | --help) usage && exit ;;
        --) flags=("${@:2}") && break ;;
        *)
            [[ " $known_targets " == *" $1 "* ]] || refuse "$1 is no target or option. See --help."
            targets+=("$1")
            ;;
    esac
    shift
done
work=${work:-runs/$pair$small}
[[ -z $table || -f $table ]] || refuse "$table: no such file."
small_training=()
if [[ $small ]]; then
    table=${table:-$root/fairseq_pepe/cli/sample.en-de.tsv} seeds=${seeds:-1}
    small_training=(--max-update 4 --warmup-updates 2 --save-interval-updates 4 --update-freq 1)
    small_training+=(--encoder-layers 1 --num-workers 0)
fi

# The tables are made once, so they must all come from one choice of corpora and engine.
begin() {
    local choices="$corpora, with the engine ($engine)$small"
    [[ ! $table ]] || choices="a table whose checksum is $(cksum <"$table"), with the engine ($engine)$small"
    if compgen -G "$work/*.tsv" >/dev/null && [[ $(<"$work/choices") != "$choices" ]]; then
        refuse "$work was made from $(<"$work/choices"). Give --work another folder."
    fi
    mkdir -p "$work"
    echo "$choices" >"$work/choices"
    if [[ $small && -z $backbone ]]; then
        backbone=$work/backbone
        [[ -f $backbone/tokenizer.json ]] || python "$recipes/../tiny_backbone.py" "$backbone"
    fi
}

# step RESULT COMMAND...
step() {
    if [[ ! -e $1 ]]; then
        echo "== $1" >&2
        "${@:2}" >&2
    fi
}

# import_corpus NAME IMPORTER STAND_IN: make $work/NAME.raw.tsv
import_corpus() {
    local raw=$work/$1.raw.tsv
    [[ ! -d $corpora/$1 ]] || begin
    if [[ ! $table ]]; then
        step "$raw" pepe import "$2" "$corpora/$1" -o "$raw" --pair "$pair" ||
            refuse "A public stand-in for $1 is $3. Give its table to --data."
    fi
    begin
    [[ ! $table ]] || step "$raw" copy "$table" "$raw"
}

copy() { cp "$1" "$2.partial" && mv "$2.partial" "$2"; }

wanted() { [[ -z $only || " $only " == *"$1"* ]]; }

# Each target is a function that makes its tables, and a grid of pepe experiment with the same name.
run_targets() {
    for target in "${targets[@]:-$default_target}"; do
        settings=()
        "${target//-/_}"
        local chosen=(--set "tables=$work" "${settings[@]/#/--set=}") training=("${small_training[@]}" "${flags[@]}")
        [[ ! $backbone ]] || chosen+=(--set "backbone=$backbone")
        [[ ! $only ]] || chosen+=(--systems $only)
        [[ ! $seeds ]] || chosen+=(--seeds $seeds)
        pepe experiment "$target" -o "$work" "${chosen[@]}" ${training[0]:+--} "${training[@]}"
    done
}
