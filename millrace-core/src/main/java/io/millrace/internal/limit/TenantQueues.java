package io.millrace.internal.limit;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Waiting tasks by tenant. At each priority the tenants that may start a task stand in a ring, and take one turn each. A
 * tenant exists only while it has a task that waits or runs. Every step takes constant time. It has no clock and no lock.
 */
public final class TenantQueues {
    public static final int NO_LIMIT = Integer.MAX_VALUE;

    private static final int PRIORITIES = 3;
    private static final int SMALL_TABLE = 8_192;

    /** The tasks that have no tenant, and the timers that have none. They take turns like a tenant, but have no limit. */
    public final Tenant anonymous = new Tenant(null);

    public final Tenant timers = new Tenant(null);

    /** For each priority, the line whose turn is next. */
    private final @Nullable Line[] rings = new Line[PRIORITIES];

    private Map<Object, Tenant> byId = new HashMap<>();
    private int mostTenants;
    private int limit = NO_LIMIT;
    private long size;
    private long startable;

    /** One waiting task. */
    public static class Node {
        private @Nullable Object entry;
        private long seenAt;
        private @Nullable Line line;
        private @Nullable Node previous;
        private @Nullable Node next;

        public final @Nullable Object entry() {
            return entry;
        }

        public final long seenAt() {
            return seenAt;
        }

        public final void hold(@Nullable Object task, long now) {
            entry = task;
            seenAt = now;
        }
    }

    /** It is its own line for {@code NORMAL} tasks, which spares most tenants an object. */
    public static final class Tenant extends Line {
        public final @Nullable Object id;

        private @Nullable Line high;

        private @Nullable Line low;
        private int waiting;
        private int running;

        /** Its tasks that wait for a key, and are not here yet. */
        private int behindKeys;

        /** Its part of the tasks that could start. */
        private int startable;

        private Tenant(@Nullable Object id) {
            super(1);
            this.id = id;
        }

        public int waiting() {
            return waiting + behindKeys;
        }

        public int waitingAt(int priority) {
            Line line = line(priority);
            return (line == null ? 0 : line.size) + behindKeys;
        }

        @Override
        Tenant tenant() {
            return this;
        }

        private @Nullable Line line(int priority) {
            return priority == 1 ? this : priority == 0 ? high : low;
        }
    }

    /** One tenant's tasks of one priority, oldest first. It is in its ring while {@code next} is set. */
    private abstract static class Line {
        final int priority;

        @Nullable
        Node first;

        @Nullable
        Node last;

        int size;

        @Nullable
        Line previous;

        @Nullable
        Line next;

        Line(int priority) {
            this.priority = priority;
        }

        abstract Tenant tenant();
    }

    private static final class OtherLine extends Line {
        private final Tenant tenant;

        OtherLine(Tenant tenant, int priority) {
            super(priority);
            this.tenant = tenant;
        }

        @Override
        Tenant tenant() {
            return tenant;
        }
    }

    /** Finds a tenant or makes it. One that is made stays until it has had a task, or is given to {@link #update}. */
    public Tenant tenant(@Nullable Object id) {
        if (id == null) {
            return anonymous;
        }
        Tenant tenant = byId.get(id);
        if (tenant == null) {
            tenant = new Tenant(id);
            byId.put(id, tenant);
            mostTenants = Math.max(mostTenants, byId.size());
        }
        return tenant;
    }

    /** Makes sure that {@link #add} needs no memory. */
    public void makeRoom(Tenant tenant, int priority) {
        if (tenant.line(priority) == null) {
            if (priority == 0) {
                tenant.high = new OtherLine(tenant, priority);
            } else {
                tenant.low = new OtherLine(tenant, priority);
            }
        }
    }

    public void add(Tenant tenant, int priority, Node node) {
        makeRoom(tenant, priority);
        Line line = requireNonNull(tenant.line(priority));
        node.line = line;
        node.previous = line.last;
        if (line.last == null) {
            line.first = node;
        } else {
            line.last.next = node;
        }
        line.last = node;
        line.size++;
        tenant.waiting++;
        size++;
        update(tenant);
    }

    /** The tenant whose turn it is, or null if none may start a task of that priority. */
    public @Nullable Tenant next(int priority) {
        Line line = rings[priority];
        return line == null ? null : line.tenant();
    }

    /** Starts the oldest task of the tenant whose turn it is. There must be one. */
    public Node startNext(int priority) {
        Line line = requireNonNull(rings[priority]);
        Node node = requireNonNull(line.first);
        rings[priority] = line.next;
        line.tenant().running++;
        remove(node);
        return node;
    }

    /** Counts a task that starts out of turn. */
    public void started(Tenant tenant) {
        tenant.running++;
        update(tenant);
    }

    public void ended(Tenant tenant) {
        tenant.running--;
        update(tenant);
    }

    public void countBehindKeys(Tenant tenant, int change) {
        tenant.behindKeys += change;
        update(tenant);
    }

    public boolean mayStart(Tenant tenant) {
        return room(tenant) > 0;
    }

    public void remove(Node node) {
        Line line = requireNonNull(node.line);
        if (node.previous == null) {
            line.first = node.next;
        } else {
            node.previous.next = node.next;
        }
        if (node.next == null) {
            line.last = node.previous;
        } else {
            node.next.previous = node.previous;
        }
        node.line = null;
        node.previous = null;
        node.next = null;
        line.size--;
        line.tenant().waiting--;
        size--;
        update(line.tenant());
    }

    public void setLimit(int tasks) {
        if (limit != tasks) {
            limit = tasks;
            List.copyOf(byId.values()).forEach(this::update);
        }
    }

    private int room(Tenant tenant) {
        return tenant.id == null ? NO_LIMIT : Math.max(0, limit - tenant.running);
    }

    /** Brings the rings and the counts up to date with a tenant, and forgets it if it is idle. */
    public void update(Tenant tenant) {
        int room = room(tenant);
        startable -= tenant.startable;
        tenant.startable = Math.min(room, tenant.waiting);
        startable += tenant.startable;
        updateRing(tenant.high, room);
        updateRing(tenant, room);
        updateRing(tenant.low, room);
        if (tenant.id != null && (tenant.waiting | tenant.running | tenant.behindKeys) == 0) {
            byId.remove(tenant.id, tenant);
            if (mostTenants > SMALL_TABLE && byId.size() < mostTenants / 8) {
                shrinkTable();
            }
        }
    }

    /** A hash table never shrinks by itself. */
    private void shrinkTable() {
        try {
            byId = new HashMap<>(byId);
            mostTenants = byId.size();
        } catch (OutOfMemoryError exhausted) {
            // The large one will do.
        }
    }

    private void updateRing(@Nullable Line line, int room) {
        if (line == null || (line.next != null) == (line.size > 0 && room > 0)) {
            return;
        }
        Line front = rings[line.priority];
        if (line.next == null) {
            Line back = front == null ? line : requireNonNull(front.previous);
            line.next = front == null ? line : front;
            line.previous = back;
            line.next.previous = line;
            back.next = line;
            if (front == null) {
                rings[line.priority] = line;
            }
        } else {
            if (front == line) {
                rings[line.priority] = line.next == line ? null : line.next;
            }
            requireNonNull(line.previous).next = line.next;
            line.next.previous = line.previous;
            line.next = null;
            line.previous = null;
        }
    }

    /** A bit for each priority at which a task may start. */
    public int readyPriorities() {
        return (rings[0] == null ? 0 : 1) | (rings[1] == null ? 0 : 2) | (rings[2] == null ? 0 : 4);
    }

    public long size() {
        return size;
    }

    /** How many tasks the tenants' limits would let start now. */
    public long countStartable() {
        return startable;
    }

    public int countTenants() {
        return byId.size();
    }

    public Stream<Tenant> tenants() {
        return Stream.concat(Stream.of(timers, anonymous), byId.values().stream());
    }

    /** A tenant's waiting tasks of one priority, oldest first. */
    public static Stream<Node> nodes(Tenant tenant, int priority) {
        Line line = tenant.line(priority);
        return Stream.iterate(line == null ? null : line.first, Objects::nonNull, node -> node.next);
    }
}
