# The tables for Chollampatt et al. 2020, "Can Automatic Post-Editing Improve NMT?".

mlqe_pe="MLQE-PE (github.com/sheffieldnlp/mlqe-pe, read by pepe import mlqe_pe)"

# The release is already filtered and split.
subedits() { import_corpus subedits subedits "$mlqe_pe"; }

subedits_table4() { subedits; }

subedits_figure3() {
    subedits
    [[ ! $small ]] || settings+=('sizes=20 40')
}

subedits_table6() {
    subedits
    if wanted ' escape '; then
        import_corpus escape escape "any parallel corpus, through pepe synthesize"
        step "$work/escape.tsv" pepe filter "$work/escape.raw.tsv" -o "$work/escape.tsv" --preset escape
    fi
    if wanted subescape; then import_corpus subescape subedits "OpenSubtitles, through pepe synthesize"; fi
}

subedits_table7() {
    subedits
    import_corpus wmt18 wmt_ape "$mlqe_pe"
    # As in the paper, 1,000 train rows are held out. pepe prepare does that where none is valid.
    step "$work/wmt18.tsv" without_valid_rows "$work/wmt18.raw.tsv" "$work/wmt18.tsv"
}

without_valid_rows() {
    awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "split") at = i } !at || $at != "valid"' \
        "$1" >"$2.partial"
    mv "$2.partial" "$2"
}
