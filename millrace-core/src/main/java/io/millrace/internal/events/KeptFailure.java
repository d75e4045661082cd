package io.millrace.internal.events;

import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An unread failure's exception, kept until its future is collected. An exception whose fields could lead back to that
 * future would prevent this. So it is held only until the future has survived two collections, and a
 * {@link FailureCopy} is reported if it is gone by the time that it is needed.
 */
final class KeptFailure {
    private static final int COLLECTIONS = 2;
    private static final int MAX_THROWABLES = 16;

    private static final ClassValue<Boolean> HOLDS_ONLY_VALUES = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return fieldsAreValues(type, new HashSet<>());
            } catch (LinkageError | SecurityException unknown) {
                return false;
            }
        }
    };

    // Guarded by this object. The first is the original itself if the second is null, and else a copy.
    private Throwable held;
    private @Nullable Reference<Throwable> original;
    private int survived;

    KeptFailure(Throwable cause) {
        if (isSelfContained(cause)) {
            held = cause;
        } else {
            held = FailureCopy.of(cause);
            original = new SoftReference<>(cause);
        }
    }

    synchronized Throwable get() {
        Throwable cause = original == null ? null : original.get();
        return cause != null ? cause : held;
    }

    /** Whether this may be what keeps the future alive. */
    synchronized boolean mayPinFuture() {
        return original instanceof SoftReference;
    }

    synchronized void futureSurvivedCollection() {
        if (mayPinFuture() && ++survived >= COLLECTIONS) {
            original = new WeakReference<>(get());
        }
    }

    /** Keeps no more than the type and the start of the message. It calls the exception's own methods. */
    void shrink() {
        Throwable cause = get();
        FailureCopy brief = FailureCopy.brief(cause);
        synchronized (this) {
            original = new WeakReference<>(cause);
            held = brief;
        }
    }

    private static boolean isSelfContained(Throwable failure) {
        ArrayDeque<Throwable> open = new ArrayDeque<>(4);
        open.add(failure);
        for (int seen = 0; !open.isEmpty(); seen++) {
            Throwable next = open.remove();
            if (seen == MAX_THROWABLES || !HOLDS_ONLY_VALUES.get(next.getClass())) {
                return false;
            }
            try {
                Throwable cause = next.getCause();
                if (cause != null) {
                    open.add(cause);
                }
            } catch (RuntimeException brokenException) {
                return false;
            }
            Collections.addAll(open, next.getSuppressed());
        }
        return true;
    }

    private static boolean fieldsAreValues(Class<?> type, Set<Class<?>> seen) {
        for (Class<?> level = type; level != null && level != Throwable.class; level = level.getSuperclass()) {
            for (Field field : level.getDeclaredFields()) {
                // In some of the JDK's own exceptions, such a field is where the cause is kept.
                boolean cause =
                        level.getName().startsWith("java.") && Throwable.class.isAssignableFrom(field.getType());
                if (!Modifier.isStatic(field.getModifiers()) && !cause && !isValue(field.getType(), seen)) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean isValue(Class<?> type, Set<Class<?>> seen) {
        if (type.isPrimitive() || type.isEnum() || type == String.class || type == Class.class || !seen.add(type)) {
            return true;
        }
        if (type.isArray()) {
            return isValue(type.getComponentType(), seen);
        }
        return Modifier.isFinal(type.getModifiers())
                && !Throwable.class.isAssignableFrom(type)
                && fieldsAreValues(type, seen);
    }
}
