package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * A kind of task: its name, the types of its data and result, and their {@link Codec}. Only the name is stored, so
 * classes can be moved or renamed, and no message can choose one.
 *
 * @param <T> the type of the data
 * @param <R> the type of the result
 */
public final class TaskType<T extends @Nullable Object, R extends @Nullable Object> {
    private final String name;
    private final Type data;
    private final Type result;
    private final Codec codec;

    private TaskType(String name, Type data, Type result, Codec codec) {
        this.name = Check.text("The name of a task type", name, Names.MAX_LENGTH);
        this.data = requireNonNull(data, "data");
        this.result = requireNonNull(result, "result");
        this.codec = requireNonNull(codec, "codec");
    }

    /**
     * Describes a kind of task whose data and result travel as JSON.
     *
     * @param name from 1 to 100 characters
     * @param data the class of its data
     * @param result the class of its result; {@code Void.class} for none
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return the type
     */
    public static <T, R> TaskType<T, R> of(String name, Class<T> data, Class<R> result) {
        return ofGeneric(name, data, result);
    }

    /**
     * Like {@link #of}, for types such as {@code List<Order>}. Nothing checks that they match {@code T} and {@code R}.
     *
     * @param name from 1 to 100 characters
     * @param data the type of its data, such as Jackson's {@code new TypeReference<List<Order>>() {}.getType()}
     * @param result the type of its result
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return the type
     */
    public static <T extends @Nullable Object, R extends @Nullable Object> TaskType<T, R> ofGeneric(
            String name, Type data, Type result) {
        return new TaskType<>(name, data, result, Codec.json());
    }

    /**
     * Changes how data and results are encoded. Every node must use the same encoding for a name.
     *
     * @param codec the codec
     * @return a copy of this type that uses it
     */
    public TaskType<T, R> withCodec(Codec codec) {
        return new TaskType<>(name, data, result, codec);
    }

    /** {@return the name} */
    public String name() {
        return name;
    }

    @Override
    public String toString() {
        return name;
    }

    byte[] encodeData(T value) {
        return encode("data", value, data);
    }

    byte[] encodeResult(R value) {
        return encode("result", value, result);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The codec was asked for this type, which may be nullable.
    T decodeData(byte[] bytes) throws Exception {
        return (T) codec.decode(bytes, data);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // As above.
    R decodeResult(byte[] bytes) throws Exception {
        return (R) codec.decode(bytes, result);
    }

    private byte[] encode(String part, @Nullable Object value, Type type) {
        String subject = "The " + part + " of a '" + name + "' task";
        byte[] bytes;
        try {
            bytes = requireNonNull(codec.encode(value, type), "the codec returned null");
        } catch (Exception e) {
            throw new IllegalArgumentException(subject + " cannot be encoded: " + e.getMessage(), e);
        }
        if (bytes.length > Envelope.MAX_BYTES) {
            throw new IllegalArgumentException(subject + " takes " + bytes.length + " bytes, but the limit is "
                    + Envelope.MAX_BYTES + ". Store it elsewhere, and send a reference.");
        }
        return bytes;
    }
}
