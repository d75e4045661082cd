package io.millrace.monitor;

import io.millrace.TaskTiming;
import java.util.ArrayDeque;
import java.util.Collection;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.PackedHistogram;

/**
 * The recent times of one set of tasks, in slots of ten seconds. Whoever records or reads drops the old slots, so it
 * needs no thread. Packed histograms take memory only for the values that occur.
 */
final class Window {
    static final long SLOT_NANOS = 10_000_000_000L;
    static final int SLOTS = 6;

    private static final int DIGITS = 2;

    private final ArrayDeque<Slot> slots = new ArrayDeque<>();
    private long tasks;
    private long waitNanos;

    private static final class Slot {
        final long number;
        final Histogram waits = new PackedHistogram(DIGITS);
        final Histogram runs = new PackedHistogram(DIGITS);
        long samples;

        Slot(long number) {
            this.number = number;
        }
    }

    synchronized void record(TaskTiming timing, long slotNumber) {
        Slot slot = slots.peekLast();
        if (slot == null || slot.number < slotNumber) {
            expire(slotNumber);
            slot = new Slot(slotNumber);
            slots.add(slot);
        }
        slot.waits.recordValueWithCount(timing.waitNanos(), timing.weight());
        slot.runs.recordValueWithCount(timing.runNanos(), timing.weight());
        slot.samples++;
        tasks += timing.weight();
        waitNanos += timing.waitNanos() * timing.weight();
    }

    synchronized Latencies.Totals totals() {
        return new Latencies.Totals(tasks, waitNanos);
    }

    synchronized boolean isEmpty(long slotNumber) {
        expire(slotNumber);
        return slots.isEmpty();
    }

    static Latency summarise(String group, Collection<Window> windows, long slotNumber) {
        Histogram waits = new Histogram(DIGITS);
        Histogram runs = new Histogram(DIGITS);
        long samples = 0;
        for (Window window : windows) {
            samples += window.addTo(waits, runs, slotNumber);
        }
        long tasks = runs.getTotalCount();
        return new Latency(group, tasks, samples, samples < tasks, Percentiles.of(waits), Percentiles.of(runs));
    }

    private synchronized long addTo(Histogram waits, Histogram runs, long slotNumber) {
        expire(slotNumber);
        long samples = 0;
        for (Slot slot : slots) {
            waits.add(slot.waits);
            runs.add(slot.runs);
            samples += slot.samples;
        }
        return samples;
    }

    private void expire(long slotNumber) {
        slots.removeIf(slot -> slot.number <= slotNumber - SLOTS);
    }
}
