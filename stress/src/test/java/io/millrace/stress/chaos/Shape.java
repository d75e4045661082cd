package io.millrace.stress.chaos;

/** The programs of a {@link Scene}. */
@SuppressWarnings("ImmutableEnumChecker") // A player is a method.
enum Shape {
    FAMILIES(Families::inEveryForm, true, true),
    FAMILIES_THAT_GET(Families::withGetAlone, true, false),
    FAMILIES_IN_A_GROUP(Families::inOneGroup, true, true),
    FAMILIES_ACROSS_GROUPS(Families::acrossGroups, true, false),
    NEIGHBOURS(Bulkheads::neighbours, false, true),
    FLOOD(Bulkheads::flood, false, false),
    BURST(Bulkheads::burst, true, false),
    FLAKY_CALLS(Bulkheads::flakyCalls, true, false),
    SCOPE_TREE(ScopeTree::fell, false, true),
    RING(Feeding::ring, true, false),
    CROWD(Feeding::crowd, true, false),
    LINE(Scarcity::line, true, false),
    MEETING(Scarcity::meeting, false, true),
    PRODUCER(Feeding::producerInside, false, false),
    OLDEST_FIRST(Ordering::oldestFirst, false, false),
    DUE_TIMER(Ordering::dueTimer, false, false),
    DEEP_STACK(DeepStack::submit, false, false);

    final Player player;

    /** Whether it still ends, and its checks still hold, beside other shapes and on several pools. */
    final boolean mixes;

    /** Whether it could rightly deadlock in a pool of a few threads. */
    final boolean needsThreads;

    /** Returns when the program has ended. */
    interface Player {
        void play(Scene scene, Dice dice) throws Exception;
    }

    Shape(Player player, boolean mixes, boolean needsThreads) {
        this.player = player;
        this.mixes = mixes;
        this.needsThreads = needsThreads;
    }
}
