package io.millrace.cli.trial;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine.Option;

/** The arguments that set up the measuring JVMs. */
public final class JvmOptions {
    @Option(
            names = {"--class-path", "--classpath", "-cp"},
            paramLabel = "PATH",
            description = "Where your code is, as for java -cp.")
    private String classPath = "";

    @Option(
            names = "--jvm-option",
            paramLabel = "OPTION",
            description = "For the measuring JVMs, such as --jvm-option=-Xmx4g. May be repeated.")
    List<String> options = new ArrayList<>();

    List<String> classPath() {
        return Arrays.stream(classPath.split(File.pathSeparator, -1))
                .filter(entry -> !entry.isEmpty())
                .toList();
    }
}
