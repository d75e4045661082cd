package io.millrace.internal.loop;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which pieces of a loop wait to start, and which run. Any thread may call any method. It links the pieces themselves:
 * hash sets here, once inlined, were the JIT compiler's largest job in a program of short loops.
 */
public final class Roster<P extends Roster.Entry<P>> {
    private final Line<P> queued = new Line<>();
    private final Line<P> running = new Line<>();

    /** Its fields are guarded by the roster's lock. */
    public abstract static class Entry<P extends Entry<P>> {
        @Nullable
        Line<P> line;

        @Nullable
        P previous;

        @Nullable
        P next;

        boolean started;
    }

    private static final class Line<P extends Entry<P>> {
        @Nullable
        P oldest;

        @Nullable
        P newest;

        /** Read without the lock, as a hint. */
        volatile int length;
    }

    /** Does nothing if the piece has started meanwhile. */
    public synchronized void addQueued(P piece) {
        if (!piece.started) {
            append(queued, piece);
        }
    }

    public synchronized void addRunning(P piece) {
        remove(piece);
        piece.started = true;
        append(running, piece);
    }

    private synchronized void append(Line<P> line, P piece) {
        piece.line = line;
        piece.previous = line.newest;
        if (line.newest == null) {
            line.oldest = piece;
        } else {
            line.newest.next = piece;
        }
        line.newest = piece;
        line.length = line.length + 1;
    }

    public synchronized void remove(P piece) {
        Line<P> line = piece.line;
        if (line == null) {
            return;
        }
        if (piece.previous == null) {
            line.oldest = piece.next;
        } else {
            piece.previous.next = piece.next;
        }
        if (piece.next == null) {
            line.newest = piece.previous;
        } else {
            piece.next.previous = piece.previous;
        }
        piece.line = null;
        piece.previous = null;
        piece.next = null;
        line.length = line.length - 1;
    }

    public int countQueued() {
        return queued.length;
    }

    public int countRunning() {
        return running.length;
    }

    public int count() {
        return queued.length + running.length;
    }

    public synchronized boolean isRunning(P piece) {
        return piece.line == running;
    }

    public synchronized List<P> running() {
        List<P> all = new ArrayList<>(running.length);
        for (P piece = running.oldest; piece != null; piece = piece.next) {
            all.add(piece);
        }
        return all;
    }

    /** The oldest that is queued, or else the oldest that runs. */
    public synchronized @Nullable P oldest() {
        return queued.oldest != null ? queued.oldest : running.oldest;
    }
}
