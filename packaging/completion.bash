# Bash completion for bloomlab. Commands, options and names come from the program itself.
# shellcheck shell=bash

_bloomlab_list_candidates() {
    local program=$1 previous=$2
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
        echo --help --version
        return
    fi
    case $previous in
    redis) echo push pull ;;
    --codec) echo string kryo5 ;;
    --format)
        case ${COMP_WORDS[1]} in
        build | add | merge | query | inspect) echo bloomlab guava parquet leveldb rocksdb cassandra ;;
        *) echo svg png pdf ;;
        esac
        ;;
    --variant | --hash | --isa) _bloomlab_list_names "$program" "$previous" ;;
    --baseline) _bloomlab_list_names "$program" --variant ;;
    --key-type) echo text hex i32 u32 i64 u64 f64 uuid ;;
    --parquet-column) _bloomlab_list_parquet_columns "$program" ;;
    --plugin) compgen -f -X '!*.so' -- "${COMP_WORDS[COMP_CWORD]}" ;;
    --preset) echo quick full join lsm ;;
    --query-distribution) echo uniform zipf: ;;
    --quoting) echo on off ;;
    --call) echo batch single latency inline ;;
    --op) echo insert lookup remove ;;
    --measure) echo accuracy speed ;;
    --separator) echo comma semicolon tab ;;
    *)
        if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
            "$program" "${COMP_WORDS[1]}" --help |
                sed -n 's/^  \(-[a-z], \|    \)\(--[a-z-]\+\).*/\2/p; s/^  \(-[a-z]\) .*/\1/p'
        elif [[ ${COMP_WORDS[1]} == reproduce && $previous != -o ]]; then
            "$program" reproduce --list | cut -d' ' -f1
        fi
        ;;
    esac
}

# The error message for an unknown name lists the known ones.
_bloomlab_list_names() {
    "$1" sweep --dry-run "$2" '?' 2>&1 | sed -n 's/.*one of:\? //p' | tr -d ,
}

# compgen expands its word list, so only names without special characters may reach it.
_bloomlab_list_parquet_columns() {
    local word
    for word in "${COMP_WORDS[@]:2}"; do
        [[ ! -f $word ]] || "$1" inspect --json --row-group 0 -- "$word"
    done | sed -n 's/^ *"name": "\([[:alnum:]_.-]\+\)",$/\1/p'
}

_bloomlab() {
    mapfile -t COMPREPLY < <(compgen -W "$(_bloomlab_list_candidates "$1" "$3" 2>/dev/null)" -- "$2")
}

complete -o default -F _bloomlab bloomlab
