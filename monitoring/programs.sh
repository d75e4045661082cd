# Sourced by the scripts here. `program NAME` prints the path of prometheus or promtool, fetching them if need be.

program() (
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/millrace/prometheus
  command -v "$1" || command -v "$cache/$1" && exit

  # Debian's package is unpacked and not installed, since installing it starts a service on every interface.
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  cd "$download"
  if ! { { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } &&
    dpkg -x prometheus_*.deb package; } >&2; then
    echo "Could not download Debian's package of Prometheus. Put $1 on the PATH." >&2
    exit 1
  fi
  for name in prometheus promtool; do
    install -D "package/usr/bin/$name" "$cache/$name.$$" && mv "$cache/$name.$$" "$cache/$name" || exit 1
  done
  echo "$cache/$1"
)
