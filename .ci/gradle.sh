# Sourced by .ci/install-check. `find_gradle` prints the path of Gradle 8 or later, installing one if need be.

is_gradle() {
  "$1" --version 2>/dev/null | grep -Eq '^Gradle ([89]|[1-9][0-9])\.'
}

find_gradle() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/millrace/gradle candidate package
  for candidate in "$(command -v gradle)" "$prefix/bin/gradle"; do
    if is_gradle "$candidate"; then
      echo "$candidate"
      return
    fi
  done
  # Debian's is too old to know platform(). The package is named by its address, so that it brings no JDK with it.
  if command -v micromamba >/dev/null; then
    package=$(micromamba search -c conda-forge --json 'gradle=9.2.0=h707e725_0' | sed -n 's/.*"url": "\([^"]*\)".*/\1/p' | head -n 1)
    micromamba create -q -y -p "$prefix" "$package" >&2
  fi
  if ! is_gradle "$prefix/bin/gradle"; then
    echo "This check needs Gradle 8 or later. Put gradle on the PATH, or micromamba to have it installed." >&2
    return 1
  fi
  echo "$prefix/bin/gradle"
}
