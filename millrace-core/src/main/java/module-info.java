/** A bounded, prioritised, work-stealing thread pool that sizes itself. Start at {@link io.millrace.TaskPool}. */
module io.millrace {
    requires static org.jspecify;
    requires static java.logging;
    requires java.management;

    exports io.millrace;
    exports io.millrace.graph;

    uses io.millrace.PoolMonitor;
}
