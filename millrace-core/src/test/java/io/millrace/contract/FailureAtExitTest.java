package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.ChildJvm;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.logging.ConsoleHandler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

/** Guarantee 3, in JVMs of their own: nothing is silent because the JVM exits. */
class FailureAtExitTest {
    static final class Program {
        static Future<?> held;

        public static void main(String[] args) throws Exception {
            TaskPool pool = args[0].equals("exitingHandler")
                    ? TaskPool.builder("p")
                            .daemon(true)
                            .onFailure(failure -> {
                                System.out.println("told of " + failure.cause());
                                System.exit(0);
                            })
                            .build()
                    : TaskPool.builder("p").daemon(true).build();
            Logger.getLogger("").getHandlers(); // As any earlier use of the log does.
            switch (args[0]) {
                case "unread", "exitingHandler" -> held = pool.submit(Program::fail);
                case "counted" -> repeat(5, () -> pool.execute(Program::fail));
                case "inHook" -> Runtime.getRuntime().addShutdownHook(new Thread(() -> failInHook(pool)));
                case "closingAfterWrite", "closingBeforeWrite" -> {
                    failAsTheLogCloses(pool, args[0].equals("closingAfterWrite"));
                    return;
                }
                default -> throw new IllegalArgumentException(args[0]);
            }
            pool.awaitIdle(Duration.ofDays(1));
        }

        private static void repeat(int times, Runnable action) {
            for (int i = 0; i < times; i++) {
                action.run();
            }
        }

        private static void fail() {
            throw new IllegalStateException("lost write");
        }

        private static void failAsTheLogCloses(TaskPool pool, boolean written) throws InterruptedException {
            CountDownLatch logging = new CountDownLatch(1);
            Logger root = Logger.getLogger("");
            root.removeHandler(root.getHandlers()[0]);
            root.addHandler(new ConsoleHandler() {
                @Override
                public synchronized void publish(LogRecord record) {
                    if (written) {
                        super.publish(record);
                    }
                    logging.countDown();
                    awaitClosedLog();
                }
            });
            Runtime.getRuntime().addShutdownHook(new Thread(pool::close));
            pool.execute(Program::fail);
            logging.await();
        }

        private static void awaitClosedLog() {
            while (Logger.getLogger("").getHandlers().length > 0) {
                Thread.onSpinWait();
            }
        }

        private static void failInHook(TaskPool pool) {
            awaitClosedLog();
            repeat(3, () -> pool.execute(Program::fail));
            held = pool.submit(Program::fail);
            try {
                pool.awaitIdle(Duration.ofDays(1));
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    private static String run(String scenario) throws Exception {
        return ChildJvm.run(0, List.of("-XX:+UseSerialGC"), Program.class, scenario);
    }

    @Test
    void anUnreadFailureIsPrintedThoughNobodyClosedThePool() throws Exception {
        assertThat(run("unread")).contains("nobody read its future", "IllegalStateException: lost write");
    }

    @Test
    void aCountThatWasKeptBackIsPrinted() throws Exception {
        assertThat(run("counted")).contains("4 more failure(s)");
    }

    @Test
    void failuresArePrintedAfterTheLogHasClosed() throws Exception {
        assertThat(run("inHook"))
                .contains("IllegalStateException: lost write", "nobody read its future", "'lost write'");
    }

    @Test
    void aFailureThatIsBeingLoggedAsTheLogClosesIsPrintedOnce() throws Exception {
        assertThat(run("closingAfterWrite")).containsOnlyOnce("IllegalStateException: lost write");
        assertThat(run("closingBeforeWrite")).containsOnlyOnce("IllegalStateException: lost write");
    }

    @Test
    void aHandlerThatCallsExitDoesNotHangTheJvm() throws Exception {
        assertThat(run("exitingHandler")).contains("told of java.lang.IllegalStateException: lost write");
    }
}
