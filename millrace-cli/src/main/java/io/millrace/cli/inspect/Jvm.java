package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import io.millrace.cli.terminal.CommandException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A JVM on this machine. Finding one touches nothing, and each attach first checks that it is safe.
 *
 * @param command its main class or jar, without the arguments, which can hold secrets
 */
record Jvm(long pid, String command) {
    private static final String SEE_THE_LIST = " Leave out the PID to list the JVMs.";
    private static final Pattern TAKES_A_VALUE = Pattern.compile("-cp|-classpath|-p|--(class-path|module-path"
            + "|upgrade-module-path|add-\\w+|limit-modules|patch-module|enable-native-access|source)");

    interface Visit<T> {
        T to(VirtualMachine vm) throws Exception;
    }

    /** Those of these processes that are JVMs, other than this one. */
    static List<Jvm> among(Stream<ProcessHandle> processes) {
        List<Long> pids = processes
                .map(ProcessHandle::pid)
                .filter(pid -> pid != ProcessHandle.current().pid())
                .toList();
        if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
            throw CommandException.badInput(
                    "Attaching needs a JDK, and this is only a runtime. Set JAVA_HOME to a JDK.");
        }
        // The JDK's own list misses a JVM that shares no performance data.
        Stream<Jvm> jvms = LinuxProcess.IS_LINUX
                ? pids.stream()
                        .map(LinuxProcess::new)
                        .filter(LinuxProcess::isJvm)
                        .map(process -> new Jvm(process.pid(), program(process.commandLine())))
                : VirtualMachine.list().stream()
                        .map(found -> new Jvm(
                                Long.parseLong(found.id()), found.displayName().split(" ", 2)[0]))
                        .filter(jvm -> pids.contains(jvm.pid));
        return jvms.sorted(Comparator.comparingLong(Jvm::pid)).toList();
    }

    /** The main class, module or jar; or the launcher, if a word that looks like one could be an argument. */
    static String program(List<String> commandLine) {
        String launcher = commandLine.get(0).split(" ", 2)[0].replaceAll(".*/", "");
        for (int i = 1; launcher.equals("java") && i < commandLine.size(); i++) {
            String word = commandLine.get(i);
            if (word.startsWith("@")) {
                break;
            } else if (word.startsWith("--module=")) {
                return word.substring("--module=".length());
            } else if (TAKES_A_VALUE.matcher(word).matches()) {
                i++;
            } else if (!word.startsWith("-")) {
                return word;
            }
        }
        return launcher;
    }

    static Jvm withPid(String typed) {
        if (!typed.strip().matches("\\d{1,10}")) {
            throw CommandException.badInput("'" + typed + "' is not a process id." + SEE_THE_LIST);
        }
        long pid = Long.parseLong(typed.strip());
        if (pid == 0 || pid > Integer.MAX_VALUE || ProcessHandle.of(pid).isEmpty()) {
            throw CommandException.badInput("There is no process " + pid + "." + SEE_THE_LIST);
        }
        return among(ProcessHandle.of(pid).stream()).stream()
                .findAny()
                .orElseThrow(() -> CommandException.badInput("Process " + pid + " is not a JVM that can be attached to."
                        + " If it is one, run this as its user." + SEE_THE_LIST));
    }

    /** Attaches for the length of the visit. */
    <T> T attach(Visit<T> visit) throws IOException {
        checkSafe();
        return new Patience<>(() -> {
                    VirtualMachine vm;
                    try {
                        vm = VirtualMachine.attach(String.valueOf(pid));
                    } catch (AttachNotSupportedException refused) {
                        // Its message can hold the whole command line.
                        throw new IOException("it does not accept an attach", refused);
                    }
                    try {
                        return visit.to(vm);
                    } finally {
                        vm.detach();
                    }
                })
                .result();
    }

    /** Leaves out {@code -l}, with which the JVM would stop to search its whole heap for the owners of locks. */
    String threadDump() throws IOException {
        checkSafe();
        // The attach API has no public call for this.
        Process jcmd = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                        "-J-XX:TieredStopAtLevel=1",
                        "-J-XX:+UseSerialGC",
                        "-J-Dsun.stdout.encoding=UTF-8",
                        "-J-Dstdout.encoding=UTF-8",
                        String.valueOf(pid),
                        "Thread.print")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            return new Patience<>(() -> {
                        String dump = new String(jcmd.getInputStream().readAllBytes(), UTF_8);
                        // A JVM that exits part of the way through leaves out the last line.
                        if (jcmd.waitFor() != 0 || !dump.contains("JNI global ref")) {
                            throw new IOException("it gave no thread dump, and has probably exited");
                        }
                        return dump;
                    })
                    .result();
        } finally {
            jcmd.destroy();
        }
    }

    /** Asked each time, since the process may have ended and its id gone to another. */
    private void checkSafe() throws IOException {
        if (among(ProcessHandle.of(pid).stream()).isEmpty()) {
            throw new IOException("it has exited");
        }
        Optional<String> hazard = LinuxProcess.IS_LINUX
                ? new LinuxProcess(pid).hazard()
                : ProcessHandle.of(pid)
                        .flatMap(process -> process.info().arguments())
                        .filter(arguments -> List.of(arguments).contains("-Xrs"))
                        .map(arguments -> "it runs with -Xrs, so the signal that begins an attach could kill it");
        if (hazard.isPresent()) {
            throw new IOException(hazard.get());
        }
    }

    /** The names of its first few monitored pools, if it has any. */
    Optional<String> monitoredPools() {
        try {
            return attach(vm -> Optional.ofNullable(vm.getSystemProperties().getProperty("millrace.monitor.names")));
        } catch (IOException failure) {
            throw CommandException.badInput("Cannot attach to JVM " + pid + ": " + failure.getMessage() + ".");
        }
    }

    /** The status is 2, since 1 means findings. */
    CommandException lost(IOException failure) {
        return CommandException.badInput("Lost JVM " + pid + ": " + failure.getMessage() + ".");
    }
}
