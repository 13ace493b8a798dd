# For bash, and for zsh after: autoload -U bashcompinit && bashcompinit
_hteflow() {
  local current=${COMP_WORDS[COMP_CWORD]} options= words=
  case ${COMP_WORDS[1]} in
{{options}}  esac
  case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]}" in
{{choices}}  esac
  [[ $current != -* ]] || words=$options
  ((COMP_CWORD > 1)) || words='{{commands}}'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _hteflow hteflow
