package io.millrace.cluster;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import tools.jackson.databind.module.SimpleModule;

/** JSON through Jackson. */
final class JsonCodec implements Codec {
    private static final String NO_CLASSES = "A task may not name a class";

    /** Jackson would load a class that a message names in a type id, or in a value or key of type Class. */
    static final JsonCodec DEFAULT = new JsonCodec(JsonMapper.builder()
            // A record that gains an int must still read the tasks that were stored without it.
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .polymorphicTypeValidator(BasicPolymorphicTypeValidator.builder()
                    .denyForExactBaseType(Object.class)
                    .build())
            .addModule(new SimpleModule()
                    .addDeserializer(Class.class, new NoClass<>())
                    .addDeserializer(JavaType.class, new NoClass<>())
                    .addKeyDeserializer(Class.class, new NoClassKey()))
            .build());

    private final ObjectMapper mapper;

    JsonCodec(ObjectMapper mapper) {
        this.mapper = mapper;
    }

    @Override
    public byte[] encode(@Nullable Object value, Type type) {
        return mapper.writerFor(mapper.constructType(type)).writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object decode(byte[] bytes, Type type) {
        return mapper.readValue(bytes, mapper.constructType(type));
    }

    private static final class NoClass<T> extends ValueDeserializer<T> {
        @Override
        public T deserialize(JsonParser parser, DeserializationContext context) {
            return context.reportInputMismatch(Class.class, NO_CLASSES);
        }
    }

    private static final class NoClassKey extends KeyDeserializer {
        @Override
        public Object deserializeKey(String key, DeserializationContext context) {
            return context.reportInputMismatch(Class.class, NO_CLASSES);
        }
    }
}
