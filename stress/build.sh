# Sourced by the scripts beside it. Compiles the core and the stress tests if a source has changed, and sets
# root, out (a scratch directory), classpath and libraries. JAVA_HOME chooses the JDK.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# A directory of its own, so that these unchecked classes never pass for checked ones.
target=target/stress
out=$root/stress/$target
bin=${JAVA_HOME:+$JAVA_HOME/bin/}

if [[ ! -f $out/built || -n $(find "$root"/{.,millrace-core,stress}/pom.xml "$root"/{millrace-core,stress}/src \
  -newer "$out/built" -print -quit) ]]; then
  echo "Building the stress tests..." >&2
  mkdir -p "$out"
  rm -f "$out/built"
  touch "$out/building"
  (cd "$root" && mvn -B -q -Dquick -Dmillrace.target=$target -pl stress -am test-compile dependency:build-classpath \
    -DexcludeGroupIds=io.millrace -Dmdep.outputFile=$target/libraries) >&2
  mv "$out/building" "$out/built"
fi

libraries=$(<"$out/libraries")
classpath=$root/millrace-core/$target/classes:$out/test-classes:$libraries
