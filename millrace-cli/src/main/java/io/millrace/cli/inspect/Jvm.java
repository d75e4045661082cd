package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import io.millrace.cli.terminal.CommandException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;

/**
 * A JVM on this machine. Attaching sends a process SIGQUIT, which ends anything but a JVM, so only a process that is
 * known to be one ever becomes a {@code Jvm}.
 *
 * @param command its main class or jar, without the arguments, which can hold secrets
 */
record Jvm(long pid, String command) {
    private static final String SEE_THE_LIST = " Leave out the PID to list the JVMs that have pools.";

    /** How many pools the monitor in a JVM has, and the first few names. */
    record Pools(long pid, String command, int pools, String names) {}

    /** The other JVMs that this user can see. */
    static List<Jvm> all() {
        if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
            throw CommandException.badInput(
                    "Attaching needs a JDK, and this is only a runtime. Set JAVA_HOME to a JDK.");
        }
        return VirtualMachine.list().stream()
                .map(found ->
                        new Jvm(Long.parseLong(found.id()), found.displayName().split(" ", 2)[0]))
                .filter(jvm -> jvm.pid != ProcessHandle.current().pid() && jvm.isRunning())
                .sorted(Comparator.comparingLong(Jvm::pid))
                .toList();
    }

    static Jvm withPid(String typed) {
        if (!typed.strip().matches("\\d{1,10}")) {
            throw CommandException.badInput("'" + typed + "' is not a process id." + SEE_THE_LIST);
        }
        long pid = Long.parseLong(typed.strip());
        if (pid == 0 || pid > Integer.MAX_VALUE || ProcessHandle.of(pid).isEmpty()) {
            throw CommandException.badInput("There is no process " + pid + "." + SEE_THE_LIST);
        }
        return all().stream()
                .filter(jvm -> jvm.pid == pid)
                .findAny()
                .orElseThrow(() -> CommandException.badInput("Process " + pid + " is not a JVM that can be attached to."
                        + " If it is one, run this as its user, and start it without -XX:-UsePerfData or"
                        + " -XX:+PerfDisableSharedMem." + SEE_THE_LIST));
    }

    /** A JVM that was killed stays in the list, and its id may have gone to another program. */
    private boolean isRunning() {
        if (!Files.exists(Path.of("/proc/self/maps"))) {
            return ProcessHandle.of(pid).isPresent();
        }
        try {
            return Files.readString(Path.of("/proc", String.valueOf(pid), "maps"), ISO_8859_1)
                    .contains("/libjvm.so");
        } catch (IOException goneOrNotOurs) {
            return false;
        }
    }

    /** Asks without starting the management agent. */
    Pools pools() throws IOException, AttachNotSupportedException {
        VirtualMachine vm = VirtualMachine.attach(String.valueOf(pid));
        try {
            Properties properties = vm.getSystemProperties();
            return new Pools(
                    pid,
                    command,
                    Integer.parseInt(properties.getProperty("millrace.monitor.pools", "0")),
                    properties.getProperty("millrace.monitor.names", ""));
        } finally {
            vm.detach();
        }
    }

    /** Starts the agent that JConsole uses, which takes connections from this machine only. Returns its address. */
    String startLocalAgent() throws IOException, AttachNotSupportedException {
        VirtualMachine vm = VirtualMachine.attach(String.valueOf(pid));
        try {
            return vm.startLocalManagementAgent();
        } finally {
            vm.detach();
        }
    }
}
