package io.millrace.cli.inspect;

import io.millrace.cli.terminal.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** What both commands show when they are given no process id. */
final class JvmList {
    private JvmList() {}

    /** Asks them all at once, so that one that hangs costs the wait only once. */
    static List<Jvm.Pools> withPools(List<Jvm> jvms, PrintWriter err) {
        List<Patience<Jvm.Pools>> answers =
                jvms.stream().map(jvm -> new Patience<>(jvm::pools)).toList();
        List<Jvm.Pools> found = new ArrayList<>();
        for (int i = 0; i < jvms.size(); i++) {
            try {
                found.add(answers.get(i).result());
            } catch (IOException failure) {
                err.println(
                        Text.printable("millrace: skipped JVM " + jvms.get(i).pid() + ": " + failure.getMessage()));
            }
        }
        return found.stream().filter(jvm -> jvm.pools() > 0).toList();
    }

    static void print(List<Jvm.Pools> jvms, PrintWriter out) {
        if (jvms.isEmpty()) {
            out.println("No JVM of this user has a monitored pool. " + Connection.HOW_TO_MONITOR);
            return;
        }
        int width = jvms.stream().mapToInt(jvm -> jvm.command().length()).max().orElse(0);
        String row = "%-8s %-" + Math.max(width, "COMMAND".length()) + "s  %s";
        out.println(Text.format(row, "PID", "COMMAND", "POOLS"));
        jvms.forEach(jvm -> out.println(Text.printable(Text.format(row, jvm.pid(), jvm.command(), jvm.names()))));
    }
}
