package io.millrace.cli.trial;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.TypeAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;

/** How results are written as JSON: to eight figures, with null for a figure that could not be measured. */
public final class Json {
    /** Reads and writes results. It escapes {@code <}, so its output is safe inside a page. */
    public static final Gson RESULTS = new GsonBuilder()
            .serializeNulls()
            .registerTypeAdapter(double.class, new FigureAdapter())
            .registerTypeAdapter(Double.class, new FigureAdapter().nullSafe())
            .create();

    private Json() {}

    private static final class FigureAdapter extends TypeAdapter<Double> {
        @Override
        public void write(JsonWriter out, Double value) throws IOException {
            if (Double.isFinite(value)) {
                BigDecimal rounded =
                        BigDecimal.valueOf(value).round(new MathContext(8)).stripTrailingZeros();
                out.value(rounded.setScale(Math.max(0, rounded.scale())));
            } else {
                out.nullValue();
            }
        }

        @Override
        public Double read(JsonReader in) throws IOException {
            if (in.peek() == JsonToken.NULL) {
                in.nextNull();
                return Double.NaN;
            }
            return in.nextDouble();
        }
    }
}
