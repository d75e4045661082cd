package io.millrace.internal.gate;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Orders users' keys where they have a natural order, so that many with one hash code are found in logarithmic time. A
 * hash table's tree needs one order for all of them. So keys are ranked by the class with which they can be compared,
 * and those with none all compare as equal.
 */
final class KeyOrder {
    /** The {@code T} of the {@code Comparable<T>} that a class implements, if it is a {@code T} itself. */
    private static final ClassValue<Optional<Class<?>>> FAMILY = new ClassValue<>() {
        @Override
        protected Optional<Class<?>> computeValue(Class<?> type) {
            return comparableTo(type)
                    .filter(family -> family.isAssignableFrom(type))
                    .findFirst();
        }
    };

    private KeyOrder() {}

    @SuppressWarnings("unchecked")
    static int compare(Object a, Object b) {
        Class<?> first = FAMILY.get(a.getClass()).orElse(Object.class);
        Class<?> second = FAMILY.get(b.getClass()).orElse(Object.class);
        if (first != second) {
            int byName = first.getName().compareTo(second.getName());
            return byName != 0 ? byName : Integer.compare(first.hashCode(), second.hashCode());
        }
        return first == Object.class ? 0 : ((Comparable<Object>) a).compareTo(b);
    }

    private static Stream<Class<?>> comparableTo(Type type) {
        Type raw = type instanceof ParameterizedType generic ? generic.getRawType() : type;
        if (raw == Comparable.class && type instanceof ParameterizedType generic) {
            return generic.getActualTypeArguments()[0] instanceof Class<?> other ? Stream.of(other) : Stream.empty();
        }
        return raw instanceof Class<?> known
                ? Stream.concat(
                                Stream.of(known.getGenericInterfaces()),
                                Stream.ofNullable(known.getGenericSuperclass()))
                        .flatMap(KeyOrder::comparableTo)
                : Stream.empty();
    }
}
