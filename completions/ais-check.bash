# shellcheck shell=bash

_ais_check() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices prefix=
  case $previous in
    --format) choices='text json line junit prometheus nfd' ;;
    --only | --skip | --require | explain)
      [[ $word == *,* ]] && prefix=${word%,*},
      choices=$("$1" explain | awk '$1 ~ /\./ { print $1; sub(/\..*/, "", $1); print $1 }')
      ;;
    -p | --path | -o | --output | --prefix | --app | --capture | --replay | libs | compare) return ;;
    *)
      choices='--help --version --quiet --verbose --json --format --output --path --gpu --prefix --probe-all --app --pid
        --no-read --force-read --only --skip --require --strict --timeout --capture --replay'
      [[ " ${COMP_WORDS[*]} " == *" bench "* ]] &&
        choices+=' --size --block-size --block-sizes --threads --duration --min-throughput'
      [[ $COMP_CWORD == 1 ]] && choices+=' libs bench compare explain'
      [[ $COMP_CWORD == 1 || $word == -* ]] || return
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word##*,}")
}

complete -o default -F _ais_check ais-check
