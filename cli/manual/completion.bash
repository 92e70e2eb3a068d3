
# shellcheck shell=bash disable=SC2154
# _trilobe_flags has each subcommand's flags, and those of a plain run under "-". _trilobe_values
# has the words that can follow "--flag", "--flag=" (an optional value), "--flag," and "--flag,key".

# Offers each of the words $2 that goes on from $1, which is the end of what was typed.
_trilobe_offer() {
    local choice
    for choice in $2; do
        # The shell replaces only what follows its last word break, such as "=".
        [[ $choice != "$1"* ]] || COMPREPLY+=("${replaced%"$1"}$choice")
    done
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

_trilobe_value() {
    local flag=$1 value=$2 pair=${2##*,}
    if [[ $value != *,* ]]; then
        _trilobe_offer "$value" "${_trilobe_values[$flag]-} ${_trilobe_values[$flag=]-}"
    elif [[ $pair == *=* ]]; then
        _trilobe_offer "${pair#*=}" "${_trilobe_values[$flag,${pair%%=*}]-}"
    else
        _trilobe_offer "$pair" "${_trilobe_values[$flag,]-}"
    fi
}

_trilobe() {
    local replaced=$2 line=${COMP_LINE:0:COMP_POINT} words subcommand=-
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    local word=${words[-1]} previous=${words[-2]}
    [[ -z ${words[1]} || -z ${_trilobe_flags[${words[1]}]-} ]] || subcommand=${words[1]}
    COMPREPLY=()
    if [[ -n ${_trilobe_values[$previous]+takes_a_value} ]]; then
        _trilobe_value "$previous" "$word"
    elif [[ $word == --*=* ]]; then
        _trilobe_value "${word%%=*}" "${word#*=}"
    elif [[ $word == -* ]]; then
        _trilobe_offer "$word" "${_trilobe_flags[$subcommand]}"
    elif [[ ${#words[@]} == 2 ]]; then
        local names=" ${!_trilobe_flags[*]} "
        _trilobe_offer "$word" "${names/ - / }"
        compopt -o filenames 2>/dev/null
        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$replaced")
    fi
    return 0
}

complete -o default -F _trilobe trilobe
