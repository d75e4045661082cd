package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;

/** Turns a task's data and result into bytes and back. It must be thread-safe. */
public interface Codec {
    /**
     * Gives the default, JSON through Jackson. It ignores unknown fields, reads a missing one as null, zero or false, and
     * refuses names of classes.
     *
     * @return the codec
     */
    static Codec json() {
        return JsonCodec.DEFAULT;
    }

    /**
     * Gives JSON through a mapper of your own, whose settings decide what a message may ask for.
     *
     * @param mapper the mapper
     * @return the codec
     */
    static Codec json(ObjectMapper mapper) {
        return new JsonCodec(requireNonNull(mapper, "mapper"));
    }

    /**
     * Encodes a value.
     *
     * @param value the value
     * @param type its type, as the {@link TaskType} declares it
     * @return bytes that the codec will not change afterwards
     * @throws Exception if it cannot be encoded
     */
    byte[] encode(@Nullable Object value, Type type) throws Exception;

    /**
     * Decodes a value.
     *
     * @param bytes what {@link #encode} gave, perhaps in another version of the program
     * @param type the type to make, as the {@link TaskType} declares it
     * @return the value
     * @throws Exception if it cannot be decoded
     */
    @Nullable
    Object decode(byte[] bytes, Type type) throws Exception;
}
