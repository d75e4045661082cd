package io.millrace.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import one.profiler.AsyncProfiler;

/** Runs async-profiler inside a measured JVM, when that JVM's flags ask for it. */
final class Profiler {
    private static final String EVENT = "millrace.bench.profile.event";
    private static final String STEM = "millrace.bench.profile.stem";
    private static final int HOTTEST = 30;

    private boolean started;

    /** The flags that make a JVM save its profile in files whose names begin with {@code stem}. */
    static List<String> flags(String event, Path stem) {
        return List.of(
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:+DebugNonSafepoints",
                "--enable-native-access=ALL-UNNAMED",
                "-D" + EVENT + "=" + event,
                "-D" + STEM + "=" + stem);
    }

    static String hottestFrames(Path stem) throws IOException {
        return Files.readString(Path.of(stem + ".txt")) + "Flame graph: " + stem + ".html\nStacks: " + stem
                + ".collapsed";
    }

    void startIfAsked() {
        String event = System.getProperty(EVENT);
        if (event != null && !started) {
            started = true;
            // Nanoseconds between samples of time; bytes between samples of allocation.
            AsyncProfiler.getInstance().start(event, event.equals("alloc") ? 65_536 : 500_000);
        }
    }

    void saveIfStarted() throws IOException {
        if (started) {
            AsyncProfiler profiler = AsyncProfiler.getInstance();
            profiler.stop();
            String stem = System.getProperty(STEM);
            Files.writeString(Path.of(stem + ".txt"), profiler.dumpFlat(HOTTEST));
            Files.writeString(Path.of(stem + ".collapsed"), profiler.execute("collapsed"));
            Files.writeString(Path.of(stem + ".html"), profiler.execute("flamegraph"));
        }
    }
}
