package io.millrace.testing;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A task that blocks until the test opens it. Any number of threads can run it at once. */
public final class Gate implements Runnable {
    private final CountDownLatch opened = new CountDownLatch(1);
    private final Queue<Thread> arrived = new ConcurrentLinkedQueue<>();
    private final AtomicInteger interrupts = new AtomicInteger();

    Gate() {}

    /** Blocks until the gate opens or the thread is interrupted. An interrupt is counted, and stays set. */
    @Override
    public void run() {
        arrived.add(Thread.currentThread());
        if (!awaitOpen()) {
            Thread.currentThread().interrupt();
        }
    }

    /** Blocks until the gate opens. Interrupts are counted, and set again on the way out. */
    public void runIgnoringInterrupts() {
        arrived.add(Thread.currentThread());
        boolean interrupted = false;
        while (!awaitOpen()) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Computes until the gate opens. */
    public void spin() {
        arrived.add(Thread.currentThread());
        while (!isOpen()) {
            Thread.onSpinWait();
        }
    }

    /** Lets every thread through, now and later. */
    public void open() {
        opened.countDown();
    }

    public boolean isOpen() {
        return opened.getCount() == 0;
    }

    /** Waits until the gate has been reached at least this many times. */
    public Gate awaitArrivals(int count) {
        Waits.until(count + " arrivals at the gate", () -> arrivals() >= count);
        return this;
    }

    public int arrivals() {
        return arrived.size();
    }

    /** The thread of each arrival, in order. */
    public List<Thread> threads() {
        return List.copyOf(arrived);
    }

    public int interrupts() {
        return interrupts.get();
    }

    private boolean awaitOpen() {
        try {
            opened.await();
            return true;
        } catch (InterruptedException e) {
            interrupts.incrementAndGet();
            return false;
        }
    }
}
