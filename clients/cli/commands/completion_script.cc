#include "base/options.h"
#include "cli/commands/completion.h"

namespace efda::cli {
namespace {

// Words may be users' text, so neither script lets its shell expand them.
constexpr const char* kBash = R"script(# Completion of efda for bash.
_efda() {
  local answer word typed=${2##*=}
  mapfile -t answer < <("${1/#\~/$HOME}" complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  COMPREPLY=()

  case ${answer[0]-} in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
    words)
      for word in "${answer[@]:1}"; do
        word=${word%%$'\t'*}
        [[ $word == *= ]] && compopt -o nospace
        printf -v word %q "$word"
        COMPREPLY+=("${2%"$typed"}$word")
      done
      ;;
  esac
}
complete -F _efda efda
)script";

constexpr const char* kZsh = R"script(#compdef efda
_efda() {
  local -a answer whole keys
  local entry word meaning
  answer=("${(@f)$(${words[1]/#\~/$HOME} complete "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)}")
  compset -P '*='

  case $answer[1] in
    files) _files ;;
    directories) _files -/ ;;
    words)
      for entry in "${(@)answer[2,-1]}"; do
        word=${${${entry%%$'\t'*}//\\/\\\\}//:/\\:}
        meaning=${entry#*$'\t'}
        if [[ $word == *= ]]; then keys+=("$word"); else whole+=("$word${meaning:+:$meaning}"); fi
      done
      _describe efda whole -- keys -S ''
      ;;
  esac
}
if [[ $funcstack[1] == _efda ]]; then _efda "$@"; else compdef _efda efda; fi
)script";

}  // namespace

std::string CompletionScript(const std::string& shell) {
  return OneOf("SHELL", shell, {"bash", "zsh"}) == "bash" ? kBash : kZsh;
}

}  // namespace efda::cli
