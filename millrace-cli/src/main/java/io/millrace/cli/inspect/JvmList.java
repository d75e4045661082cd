package io.millrace.cli.inspect;

import io.millrace.cli.terminal.Text;
import java.io.PrintWriter;
import java.util.List;

/** What both commands show when they are given no process id. */
final class JvmList {
    private JvmList() {}

    static void print(List<Jvm> jvms, PrintWriter out) {
        if (jvms.isEmpty()) {
            out.println("No other JVM of this user is running.");
            return;
        }
        out.println("PID      COMMAND");
        jvms.forEach(jvm -> out.println(Text.printable(Text.format("%-8d %s", jvm.pid(), jvm.command()))));
    }
}
