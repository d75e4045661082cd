package io.millrace.internal.engine;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** The pool's log. Logging never throws, and users' names cannot forge a line in it. */
final class Log {
    private Log() {}

    static void write(Level level, String poolName, String message, @Nullable Throwable cause) {
        try {
            System.getLogger("io.millrace").log(level, "Pool " + quote(poolName) + ": " + message, cause);
        } catch (Throwable brokenLogger) {
            // There is nowhere left to report to, and the thread that called must live on.
        }
    }

    static String quote(String name) {
        StringBuilder quoted = new StringBuilder("'");
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (Character.isISOControl(c)) {
                quoted.append(String.format("\\u%04x", (int) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('\'').toString();
    }
}
