package io.millrace.bench.rows;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;

/** Jackson reads many small documents and writes them again, one task to a document. */
final class JsonDocuments extends PoolWorkload<ExecutorService> {
    record Line(String product, int quantity, double price) {}

    record Order(long id, String customer, List<Line> lines) {}

    private final JsonMapper json = new JsonMapper();
    private final List<byte[]> documents;
    private final int totalBytes;

    JsonDocuments(ExecutorService pool, int count) {
        super(pool);
        documents = IntStream.range(0, count)
                .mapToObj(id -> json.writeValueAsBytes(order(id)))
                .toList();
        totalBytes = documents.stream().mapToInt(document -> document.length).sum();
    }

    private static Order order(int id) {
        List<Line> lines = IntStream.rangeClosed(1, 1 + id % 5)
                .mapToObj(line -> new Line("product-" + (id + line), line, line * 1.25))
                .toList();
        return new Order(id, "customer-" + id % 97, lines);
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        int written = Futures.sum(
                documents.size(),
                index -> pool.submit(
                        () -> json.writeValueAsBytes(json.readValue(documents.get(index), Order.class)).length));
        Waits.check(written == totalBytes, "a document changed");
    }
}
