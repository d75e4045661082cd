package io.millrace.internal.support;

import io.millrace.internal.evidence.Text;
import io.millrace.internal.exit.JvmExit;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.System.Logger.Level;
import java.util.Collections;
import java.util.Enumeration;
import java.util.ResourceBundle;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The pool's log. Logging never throws, and users' names cannot forge a line in it. The JDK's default logging drops its
 * handlers as soon as the JVM begins to exit, so from then on warnings and errors go to the standard error stream.
 */
public final class Log {
    private static final String NAME = "io.millrace";
    private static final boolean HAS_JAVA_LOGGING =
            ModuleLayer.boot().findModule("java.logging").isPresent();

    private Log() {}

    public static void write(Level level, String poolName, String message, @Nullable Throwable cause) {
        try {
            String line = "Pool " + Text.quote(poolName) + ": " + message;
            if (level.getSeverity() < Level.WARNING.getSeverity()) {
                System.getLogger(NAME).log(level, line, cause);
                return;
            }
            boolean closedBefore = hasClosed();
            Delivery delivery = new Delivery();
            System.getLogger(NAME).log(level, delivery, line, cause);
            if (closedBefore || (!delivery.formatted && hasClosed())) {
                print(level + ": " + line, cause);
            }
        } catch (Throwable brokenLogger) {
            // There is nowhere left to report to, and the thread that called must live on.
        }
    }

    private static boolean hasClosed() {
        return JvmExit.isUnderWay() && HAS_JAVA_LOGGING && JavaLogging.hasNoListener();
    }

    /**
     * Tells whether a log that closed during a call took the line first. A handler looks a line up in its bundle as it
     * writes it, and this one gives the line back unchanged.
     */
    private static final class Delivery extends ResourceBundle {
        volatile boolean formatted;

        @Override
        protected Object handleGetObject(String line) {
            formatted = true;
            return line;
        }

        @Override
        public Enumeration<String> getKeys() {
            return Collections.emptyEnumeration();
        }
    }

    private static void print(String line, @Nullable Throwable cause) {
        StringWriter text = new StringWriter();
        PrintWriter writer = new PrintWriter(text);
        writer.println(line);
        if (cause != null) {
            cause.printStackTrace(writer);
        }
        System.err.print(text);
        System.err.flush();
    }

    /** A class of its own, loaded only where that module is. */
    private static final class JavaLogging {
        /** A filter outlives the handlers, so a host can use one to pass the records on. */
        static boolean hasNoListener() {
            Logger own = Logger.getLogger(NAME);
            for (Logger logger = own; logger != null; logger = logger.getParent()) {
                if (logger.getHandlers().length > 0) {
                    return false;
                }
                if (!logger.getUseParentHandlers()) {
                    break;
                }
            }
            return own.getFilter() == null;
        }
    }
}
