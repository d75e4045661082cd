# Sourced by .ci/run. `jdk 17` prints the home of a JDK of that version, installing one if need be.

is_jdk() {
  [ -x "$1/bin/javac" ] && grep -qs "^JAVA_VERSION=\"$2[.\"]" "$1/release"
}

find_jdk() {
  local named="JAVA$1_HOME" home
  for home in "${!named:-}" "${JAVA_HOME:-}" /usr/lib/jvm/* /opt/java/* /Library/Java/JavaVirtualMachines/*/Contents/Home \
    "$HOME"/.sdkman/candidates/java/* "$HOME"/.jdks/* "$(conda_prefix "$1")/lib/jvm"; do
    if is_jdk "$home" "$1"; then
      echo "$home"
      return
    fi
  done
  return 1
}

conda_prefix() {
  echo "${XDG_CACHE_HOME:-$HOME/.cache}/millrace/jdk-$1"
}

apt_install() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

jdk() {
  find_jdk "$1" && return
  { apt_install "openjdk-$1-jdk-headless" || micromamba create -q -y -p "$(conda_prefix "$1")" -c conda-forge "openjdk=$1"; } >&2
  find_jdk "$1" && return
  echo "No JDK $1 was found or could be installed. Set JAVA$1_HOME to one." >&2
  return 1
}
