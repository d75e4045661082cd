package io.millrace.spring;

import java.util.Arrays;
import java.util.logging.Filter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps the pools' log going to the application's while the JVM exits. It gets there through a handler of
 * {@code java.util.logging}, which removes all handlers in a shutdown hook of its own, just as the pools drain. It
 * leaves filters alone, so a filter takes over.
 */
final class ExitLog implements Filter {
    private static final String NAME = "io.millrace";

    /** Held, because a logger that nobody holds is collected with its filter. */
    private final Logger logger = Logger.getLogger(NAME);

    private ExitLog() {}

    static ExitLog install() {
        ExitLog log = new ExitLog();
        // With no bridge, the application's log is java.util.logging itself.
        boolean bridged = Arrays.stream(Logger.getLogger("").getHandlers())
                .anyMatch(handler -> handler.getClass().getName().endsWith("BridgeHandler"));
        if (bridged && log.logger.getFilter() == null) {
            log.logger.setFilter(log);
        }
        return log;
    }

    void remove() {
        if (equals(logger.getFilter())) {
            logger.setFilter(null);
        }
    }

    @Override
    public boolean isLoggable(LogRecord record) {
        if (Logger.getLogger("").getHandlers().length > 0) {
            return true;
        }
        Log log = LogFactory.getLog(NAME);
        int level = record.getLevel().intValue();
        if (level >= Level.SEVERE.intValue()) {
            log.error(record.getMessage(), record.getThrown());
        } else if (level >= Level.WARNING.intValue()) {
            log.warn(record.getMessage(), record.getThrown());
        } else {
            log.info(record.getMessage(), record.getThrown());
        }
        return false;
    }
}
