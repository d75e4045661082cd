package io.millrace.testing;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.random.RandomGenerator;

/**
 * A model of a database or a remote service behind a connection pool. It has no threads and no clock: the caller moves
 * its time with {@link #advanceTo}, in nanoseconds, and hears of each call that ends on the way.
 *
 * <p>A call waits in line for a connection, first come first served, or gives up. The calls that have one share the
 * server equally. Up to its parallelism they do not slow each other; beyond that, each one more may cost throughput.
 */
public final class BackEnd {
    /** For a number or a time. */
    public static final int UNLIMITED = Integer.MAX_VALUE;

    /**
     * What kind of back end it is.
     *
     * @param millis the mean time of a call that has the server to itself
     * @param spread how that varies from call to call
     * @param parallelism how many calls it serves at full speed
     * @param halvedBy how many calls beyond that halve its throughput
     * @param connections how many calls can be inside
     * @param timeoutMillis how long a call waits for a connection
     * @param bytesACall the client's memory that a call holds, from its start to its end
     */
    public record Settings(
            double millis,
            Spread spread,
            int parallelism,
            int halvedBy,
            int connections,
            int timeoutMillis,
            long bytesACall) {

        /** A back end that takes any number of calls at once. */
        public static Settings taking(double millis, Spread spread) {
            return new Settings(millis, spread, UNLIMITED, UNLIMITED, UNLIMITED, UNLIMITED, 0);
        }

        public Settings crowded(int parallelism, int halvedBy) {
            return new Settings(millis, spread, parallelism, halvedBy, connections, timeoutMillis, bytesACall);
        }

        public Settings pooled(int connections, int timeoutMillis) {
            return new Settings(millis, spread, parallelism, halvedBy, connections, timeoutMillis, bytesACall);
        }

        public Settings holding(long bytesACall) {
            return new Settings(millis, spread, parallelism, halvedBy, connections, timeoutMillis, bytesACall);
        }

        /** The most calls a second that any number of callers up to this can get. */
        public double bestRate(int callers) {
            return Math.min(callers, Math.min(parallelism, connections)) * 1_000 / millis;
        }
    }

    /** How the work of a call varies about its mean. */
    public enum Spread {
        NONE,
        /** From a half to one and a half times the mean. */
        UNIFORM,
        EXPONENTIAL,
        /** One call in ten takes eleven times as long as the others. */
        TWO_KINDS;

        double draw(RandomGenerator random) {
            return switch (this) {
                case NONE -> 1;
                case UNIFORM -> 0.5 + random.nextDouble();
                case EXPONENTIAL -> random.nextExponential();
                case TWO_KINDS -> random.nextInt(10) == 0 ? 5.5 : 0.5;
            };
        }
    }

    /** Hears of the end of one call. It may make further calls. */
    @FunctionalInterface
    public interface Caller {
        void ended(boolean timedOut, boolean hadToWait);
    }

    private record FutureWait(Caller caller, long since) {}

    private record Inside(Caller caller, double doneAt, boolean hadToWait) {}

    private final RandomGenerator random;
    private final ArrayDeque<FutureWait> line = new ArrayDeque<>();
    private final PriorityQueue<Inside> inside = new PriorityQueue<>(Comparator.comparingDouble(Inside::doneAt));
    private Settings settings;
    private long now;
    private long frozenUntil;

    /** The work that a call would have had done by now, had it been inside from the start. */
    private double served;

    public BackEnd(Settings settings, RandomGenerator random) {
        this.settings = settings;
        this.random = random;
    }

    public long now() {
        return now;
    }

    public void call(Caller caller) {
        if (inside.size() < settings.connections() && line.isEmpty()) {
            admit(caller, false);
        } else {
            line.add(new FutureWait(caller, now));
        }
    }

    /** Stops all progress for a while. Calls that wait for a connection still time out. */
    public void freeze(long nanos) {
        frozenUntil = now + nanos;
    }

    /** Applies from now on. Calls that are inside keep the work that they came with. */
    public void change(Settings changed) {
        settings = changed;
        admitWaiting();
    }

    public void advanceTo(long time) {
        while (now < time) {
            double speed = speed();
            long timeoutAt =
                    line.isEmpty() ? Long.MAX_VALUE : line.peek().since() + settings.timeoutMillis() * 1_000_000L;
            long doneAt =
                    speed == 0 ? Long.MAX_VALUE : now + (long) ((inside.peek().doneAt() - served) / speed);
            long next = Math.min(Math.min(time, now < frozenUntil ? frozenUntil : time), Math.min(timeoutAt, doneAt));
            next = Math.max(now, next);
            served += (next - now) * speed;
            now = next;
            if (doneAt <= now) {
                Inside done = inside.remove();
                admitWaiting();
                done.caller().ended(false, done.hadToWait());
            } else if (timeoutAt <= now) {
                line.remove().caller().ended(true, true);
            }
        }
    }

    private double speed() {
        int calls = inside.size();
        if (calls == 0 || now < frozenUntil) {
            return 0;
        }
        double beyond = Math.max(0, calls - settings.parallelism());
        return (calls - beyond) / calls / (1 + beyond / settings.halvedBy());
    }

    private void admitWaiting() {
        while (!line.isEmpty() && inside.size() < settings.connections()) {
            admit(line.remove().caller(), true);
        }
    }

    private void admit(Caller caller, boolean hadToWait) {
        inside.add(new Inside(caller, served + settings.spread().draw(random) * settings.millis() * 1e6, hadToWait));
    }

    /** The calls that wait for a connection. */
    public int waiting() {
        return line.size();
    }

    /** For how long the first of those has waited. */
    public long longestWait() {
        return line.isEmpty() ? 0 : now - line.peek().since();
    }

    /** The calls that have one. */
    public int inside() {
        return inside.size();
    }

    public long bytesHeld() {
        return (waiting() + inside()) * settings.bytesACall();
    }
}
