package io.millrace.internal.events;

import io.millrace.ContextPropagator;
import io.millrace.internal.support.Threads;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A context that includes the submitter's inheritable thread-locals. The JDK copies those only into a thread that is being
 * made, so this makes the task's virtual thread at once, to be started when its turn comes.
 */
public final class InheritingContext extends CapturedContext {
    private final Threads threads;
    private volatile Heir heir;

    /** A virtual thread that has inherited, and waits to be told what to run. */
    public final class Heir {
        private final AtomicReference<@Nullable Runnable> body = new AtomicReference<>();
        public final Thread thread = threads.newVirtual(this::run, true);

        /** Returns false if someone else has claimed it. Otherwise the caller is to start the thread. */
        public boolean claim(Runnable toRun) {
            return body.compareAndSet(null, toRun);
        }

        @SuppressWarnings("NullAway") // It is claimed before it is started.
        private void run() {
            body.get().run();
        }
    }

    InheritingContext(List<ContextPropagator> propagators, Threads threads) {
        super(propagators, ContextPropagator::wrap);
        this.threads = threads;
        heir = new Heir();
    }

    /** The thread for the task's next attempt. */
    public Heir heir() {
        return heir;
    }

    /** For the thread of an attempt, before the task can change its thread-locals: passes them on to the next attempt. */
    public void renew() {
        // Another thread, such as an overflow handler's, has locals of its own, and has left the heir unused.
        if (Thread.currentThread() == heir.thread) {
            heir = new Heir();
        }
    }
}
