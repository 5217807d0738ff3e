# Completion of parquetfs(1) for bash.
# shellcheck shell=bash

_parquetfs_options=(
    delimiter= noheader null= binary= spreadsheet types=
    sizes= streamers= listers= max_measure= ttl= fsname= debug
    allow_other allow_root auto_unmount uid= gid=
    memory= max_page= threads= cache_dir= cache_size= nocache
    noprune schema= skip_bad_files table_format= external_paths warehouse= catalog_prefix=
    timeout= header_file= ca_file= endpoint= region= profile= no_sign_request share_machine_role
    key_file= key_command= aad_prefix= trust_footer decrypt
    codec= row_group_size= page_size= bloom=
)

# Completes the last item of the list after -o. Bash replaces only what follows the last "=".
_parquetfs_list() {
    local item=${1##*,} tail=${1##*[=:]} words
    case $item in
    binary=*) words='text hex' ;;
    types=*) words='meant stored' ;;
    sizes=*) words='auto exact stream' ;;
    schema=*) words='union first' ;;
    table_format=*) words='auto none' ;;
    codec=*) words='zstd snappy gzip none' ;;
    delimiter=*) words='tab space comma semicolon pipe' ;;
    cache_dir=* | header_file=* | ca_file=* | key_file=* | key_command=*) return ;;
    *=*)
        compopt +o default 2>/dev/null
        return
        ;;
    *)
        compopt -o nospace 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -P "${tail%"$item"}" -W "${_parquetfs_options[*]}" -- "$item")
        return
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "${item#*=}")
}

# Splits the line before the cursor into `words`, unquoted, and sets `quote` to one that is still
# open. COMP_WORDS is split at "=" and ":" too, and eval would run what it finds.
_parquetfs_split() {
    local line=${COMP_LINE:0:COMP_POINT} word='' started='' char i
    for ((i = 0; i < ${#line}; i++)); do
        char=${line:i:1}
        if [[ $quote && $char == "$quote" ]]; then
            quote=
        elif [[ $char == \\ && (! $quote || ($quote == \" && ${line:i+1:1} == [\\\"\$\`])) ]]; then
            word+=${line:i+1:1}
            ((++i))
        elif [[ $quote != \' && ${line:i} =~ ^\$([A-Za-z_][A-Za-z0-9_]*) ]]; then
            word+=${!BASH_REMATCH[1]-}
            ((i += ${#BASH_REMATCH[1]}))
        elif [[ $quote ]]; then
            word+=$char
        elif [[ $char == [\'\"] ]]; then
            quote=$char
        elif [[ $char == [[:blank:]] ]]; then
            [[ $started ]] && words+=("$word")
            word='' started=''
            continue
        elif [[ ! $started && ${line:i:2} == \~/ ]]; then
            word=$HOME
        else
            word+=$char
        fi
        started=yes
    done
    words+=("$word")
}

# Adds a reply: $1 as it was typed, and then $2, escaped to suit `quote`.
_parquetfs_reply() {
    local text=$1 char i
    for ((i = 0; i < ${#2}; i++)); do
        char=${2:i:1}
        case $quote$char in
        \'\') text+="'\\''" ;;
        \"!) text+='"\!"' ;;
        \"[\\\"\$\`] | [][\ \\\"\'\$\`\!\&\;\|\<\>\(\)\{\}\*\?\#\~]) text+=\\$char ;;
        *) text+=$char ;;
        esac
    done
    COMPREPLY+=("$text")
}

# Completes a path in the tree. $1 is the part of the word that bash will replace. It fails if the
# word is to be a real file instead.
_parquetfs_tree() {
    local answer names name typed=${words[-1]##*/} common
    answer=$("${words[0]}" --complete "${words[@]:1}" 2>/dev/null </dev/null) || return
    compopt +o default 2>/dev/null
    [[ $answer ]] || return 0
    mapfile -t names <<<"$answer"
    [[ ${#names[@]} == 1 && $answer == .* ]] || compopt -o nospace 2>/dev/null
    names=("${names[@]#?}")
    common=${names[0]}
    for name in "${names[@]}"; do
        while [[ $name != "$common"* ]]; do common=${common%?}; done
    done
    # COMP_TYPE is the code of "%" to cycle through the names, and of "*" to insert them all.
    if [[ ${COMP_TYPE-} == 37 || ${COMP_TYPE-} == 42 ]]; then
        for name in "${names[@]}"; do _parquetfs_reply "$1" "${name#"$typed"}"; done
    elif [[ ${#names[@]} == 1 || ($common != "$typed" && ${COMP_TYPE-} != 63) ]]; then
        _parquetfs_reply "$1" "${common#"$typed"}"
    else
        # These are only to be shown. With the blank they share no start, so nothing is inserted.
        COMPREPLY=("${names[@]}" ' ')
    fi
}

_parquetfs() {
    local words=() quote=''
    _parquetfs_split
    local word=${words[-1]}
    COMPREPLY=()
    if [[ ${words[-2]} == -o ]]; then
        _parquetfs_list "$word"
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W '-l -o --foreground --debug --force --help --version' -- "$word")
    elif ((${#words[@]} == 2)) && [[ $word != */* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -W 'ls cat verify export' -- "${2-$word}")
    else
        _parquetfs_tree "${2-}"
    fi
}

complete -o default -F _parquetfs parquetfs
