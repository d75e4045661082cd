package io.millrace.diagnosis;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Connection pools that make a borrower wait in the three ways that real ones do. */
final class Connections {
    private Connections() {}

    /** All borrowers park on one queue, and give up after a time. */
    static final class SharedQueue {
        private final BlockingQueue<Object> free = new LinkedBlockingQueue<>();
        private final long timeoutMillis;

        SharedQueue(int size, long timeoutMillis) {
            this.timeoutMillis = timeoutMillis;
            free.addAll(Collections.nCopies(size, "connection"));
        }

        Object borrow() throws InterruptedException, TimeoutException {
            Object connection = free.poll(timeoutMillis, TimeUnit.MILLISECONDS);
            if (connection == null) {
                throw new TimeoutException("Connection is not available");
            }
            return connection;
        }

        Service.Work query(long millis) {
            return () -> {
                Object connection = borrow();
                try {
                    Thread.sleep(millis);
                } finally {
                    free.add(connection);
                }
            };
        }
    }

    /** Each borrower parks on a latch of its own. */
    static final class LatchEach {
        private final Queue<CountDownLatch> line = new ArrayDeque<>();
        private int free;

        LatchEach(int size) {
            free = size;
        }

        void getConnection() throws InterruptedException {
            CountDownLatch turn = new CountDownLatch(1);
            synchronized (this) {
                if (free > 0) {
                    free--;
                    return;
                }
                line.add(turn);
            }
            turn.await();
        }

        synchronized void giveBack() {
            if (line.isEmpty()) {
                free++;
            } else {
                line.remove().countDown();
            }
        }

        Service.Work query(long millis) {
            return () -> {
                getConnection();
                Thread.sleep(millis);
                giveBack();
            };
        }
    }

    /** Borrowers wait on a monitor, with a time limit. */
    static final class OnMonitor {
        private int free;

        OnMonitor(int size) {
            free = size;
        }

        synchronized void checkout() throws InterruptedException {
            while (free == 0) {
                wait(60_000);
            }
            free--;
        }

        synchronized void giveBack() {
            free++;
            notify();
        }

        Service.Work query(long millis) {
            return () -> {
                checkout();
                Thread.sleep(millis);
                giveBack();
            };
        }
    }

    static Service.Work withPermit(Semaphore permits, long millis) {
        return () -> {
            permits.acquire();
            try {
                Thread.sleep(millis);
            } finally {
                permits.release();
            }
        };
    }
}
