package io.millrace.internal.timer;

import static io.millrace.internal.timer.TimerWheel.TICK_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** The wheel against a plain list, with the time passed in. */
class TimerWheelPropertyTest {
    enum Action {
        ADD,
        ADD_MANY,
        ADD_OVERDUE,
        ADD_AGAIN,
        REMOVE,
        REMOVE_MOST,
        ADVANCE,
        ADVANCE_A_FEW,
        ADVANCE_WHEN_ASKED
    }

    record Step(Action action, long span, int pick) {}

    private static final class Entry extends TimerEntry {
        /** The model's idea of when this is due. */
        long tick;
    }

    /** Applies each step to a wheel and to a list in the order added, and compares them. */
    private static final class Pair {
        final TimerWheel wheel = new TimerWheel();
        final List<Entry> pending = new ArrayList<>();
        final List<Entry> gone = new ArrayList<>();
        long now;

        /** The tick up to which everything due has come out. An overdue entry joins the end of it. */
        long servedTick;

        void apply(Step step) {
            long later = saturatedSum(now, step.span);
            switch (step.action) {
                case ADD -> add(new Entry(), later);
                case ADD_MANY ->
                    IntStream.rangeClosed(0, step.pick)
                            .forEach(i -> add(new Entry(), saturatedSum(later, i % 3 * 30_000L)));
                case ADD_OVERDUE -> add(new Entry(), Math.max(0, now - step.span));
                case ADD_AGAIN -> add(gone.isEmpty() ? new Entry() : gone.remove(step.pick % gone.size()), later);
                case REMOVE -> remove(entry -> entry.equals(pending.get(step.pick % pending.size())));
                case REMOVE_MOST -> remove(entry -> pending.indexOf(entry) % 40 != step.pick % 40);
                case ADVANCE -> advance(later, Integer.MAX_VALUE);
                case ADVANCE_A_FEW -> advance(later, step.pick % 4);
                case ADVANCE_WHEN_ASKED ->
                    advance(pending.isEmpty() ? now : Math.max(now, wheel.nextAdvance()), Integer.MAX_VALUE);
            }
            compare();
        }

        void add(Entry entry, long deadline) {
            entry.tick = Math.max(servedTick, deadline / TICK_NANOS + (deadline % TICK_NANOS == 0 ? 0 : 1));
            pending.add(entry);
            wheel.add(entry, deadline);
            assertThat(entry.deadline()).isEqualTo(deadline);
        }

        void remove(Predicate<Entry> which) {
            List<Entry> victims = pending.stream().filter(which).toList();
            assertThat(victims).allMatch(wheel::remove).noneMatch(wheel::remove);
            forget(victims);
        }

        void advance(long time, int most) {
            now = time;
            List<Entry> due = pending.stream()
                    .filter(entry -> entry.tick <= now / TICK_NANOS)
                    .sorted(Comparator.comparingLong(entry -> entry.tick))
                    .toList();
            List<Entry> expected = due.subList(0, Math.min(most, due.size()));
            List<TimerEntry> fired = new ArrayList<>();
            wheel.advance(now, most, fired::add);

            assertThat(fired).isEqualTo(expected).allMatch(entry -> entry.deadline() <= now, "not early");
            servedTick = due.size() > most ? due.get(most).tick : now / TICK_NANOS;
            forget(expected);
        }

        private void forget(List<Entry> entries) {
            assertThat(entries).noneMatch(TimerEntry::isPending);
            pending.removeAll(new HashSet<>(entries));
            gone.addAll(entries);
        }

        private void compare() {
            List<TimerEntry> listed = new ArrayList<>();
            wheel.forEach(listed::add);
            assertThat(listed).hasSameSizeAs(pending).hasSize(wheel.size()).allMatch(TimerEntry::isPending);
            assertThat(new HashSet<>(listed).containsAll(pending)).isTrue();

            long firstTick =
                    pending.stream().mapToLong(entry -> entry.tick).min().orElse(Long.MAX_VALUE);
            if (firstTick <= Long.MAX_VALUE / TICK_NANOS) {
                assertThat(wheel.nextAdvance()).isLessThanOrEqualTo(firstTick * TICK_NANOS);
            }
            if (servedTick == now / TICK_NANOS && firstTick > servedTick) {
                assertThat(wheel.nextAdvance())
                        .as("a clock with nothing due can sleep")
                        .isGreaterThanOrEqualTo(saturatedSum(now, 1));
            }
        }
    }

    @Example
    void lazyRemovalsFromALargeWheelLeaveTheRestInOrder() {
        Random random = new Random(18);
        TimerWheel wheel = new TimerWheel();
        List<Entry> added = new ArrayList<>();
        Entry[] held = new Entry[TimerWheel.LARGE + 500];
        boolean anyLazy = false;
        for (int step = 0; step < 12 * held.length; step++) {
            int victim = step < held.length ? step : random.nextInt(held.length);
            if (held[victim] != null) {
                assertThat(step % 200 == 0 ? wheel.remove(held[victim]) : wheel.removeLazily(held[victim]))
                        .isTrue();
                anyLazy |= wheel.holdsRemoved();
            }
            held[victim] = new Entry();
            // The ticks drift, so that buckets fill, shrink and empty.
            held[victim].tick = step / 4_000 * 64L + random.nextInt(200);
            wheel.add(held[victim], held[victim].tick * TICK_NANOS);
            added.add(held[victim]);
        }
        added.removeIf(entry -> !entry.isPending());
        added.sort(Comparator.comparingLong(entry -> entry.tick));

        List<TimerEntry> fired = new ArrayList<>();
        wheel.advance(Long.MAX_VALUE, Integer.MAX_VALUE, fired::add);
        assertThat(anyLazy).isTrue();
        assertThat(fired).hasSize(held.length).isEqualTo(added);
    }

    @Property(seed = "18", tries = 400)
    void itAgreesWithAListWhateverIsDone(@ForAll("spans") long start, @ForAll("steps") List<Step> steps) {
        Pair pair = new Pair();
        pair.advance(start, Integer.MAX_VALUE);
        steps.forEach(pair::apply);
        pair.advance(Long.MAX_VALUE, Integer.MAX_VALUE);
        pair.compare();
    }

    @Property(seed = "19", tries = 1_000)
    void aClockThatSleepsAsAskedWakesAtMostNineTimesAndLessThanATickLate(
            @ForAll("spans") long start, @ForAll("spans") long delay) {
        Pair pair = new Pair();
        pair.advance(start / 4, 1);
        long deadline = pair.now + delay / 2;
        pair.add(new Entry(), deadline);

        for (int wakeUps = 0; wakeUps < 9 && !pair.pending.isEmpty(); wakeUps++) {
            pair.apply(new Step(Action.ADVANCE_WHEN_ASKED, 0, 0));
        }
        assertThat(pair.pending).isEmpty();
        assertThat(pair.now - deadline).isBetween(0L, TICK_NANOS - 1);
    }

    @Example
    void entriesWithOneDeadlineKeepTheirOrderThoughAddedOnDifferentLevels() {
        Pair pair = new Pair();
        long deadline = (1L << 60) - TICK_NANOS;
        for (long left = deadline; left > 0; left /= 5) {
            pair.advance(deadline - left, Integer.MAX_VALUE);
            pair.add(new Entry(), deadline);
        }
        List<Entry> added = List.copyOf(pair.pending);

        pair.advance(deadline, Integer.MAX_VALUE);
        assertThat(pair.gone).hasSizeGreaterThan(20).isEqualTo(added);
    }

    @Example
    void anEmptyWheelAsksForNoWakeUp() {
        assertThat(new TimerWheel().nextAdvance()).isEqualTo(Long.MAX_VALUE);
    }

    /** Every magnitude alike, with weight on the edges of ticks and levels. */
    @Provide
    Arbitrary<Long> spans() {
        return spansBelow(63);
    }

    @Provide
    Arbitrary<List<Step>> steps() {
        return Arbitraries.of(20, 26, 36, 63)
                .flatMap(bits -> Combinators.combine(
                                Arbitraries.of(Action.class),
                                spansBelow(bits),
                                Arbitraries.integers().between(0, 150))
                        .as(Step::new)
                        .list()
                        .ofMinSize(10)
                        .ofMaxSize(60));
    }

    private static Arbitrary<Long> spansBelow(int bits) {
        return Arbitraries.of(IntStream.rangeClosed(1, bits).boxed().toList()).flatMap(length -> {
            long top = -1L >>> (64 - length);
            return Arbitraries.oneOf(Arbitraries.longs().between(top / 2, top), Arbitraries.of(top, top / 2 + 1));
        });
    }

    private static long saturatedSum(long a, long b) {
        return a + b < 0 ? Long.MAX_VALUE : a + b;
    }
}
