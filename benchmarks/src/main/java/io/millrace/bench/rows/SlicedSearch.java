package io.millrace.bench.rows;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Lucene searches an index in memory, with a task for each of its segments. */
final class SlicedSearch extends PoolWorkload<ExecutorService> {
    static final int QUERIES = 20;

    private static final int SEGMENTS = 8;
    private static final int VOCABULARY = 200;
    private static final int WORDS_A_DOCUMENT = 12;
    private static final String FIELD = "text";

    private final List<Query> queries =
            IntStream.range(0, QUERIES).mapToObj(SlicedSearch::query).toList();
    private final IndexSearcher searcher;
    private final long bestDocuments;

    SlicedSearch(ExecutorService pool, int documentsASegment) {
        super(pool);
        try {
            IndexReader index = index(documentsASegment);
            bestDocuments = sumOfBestDocuments(new IndexSearcher(index));
            searcher = new IndexSearcher(index, pool) {
                @Override
                protected LeafSlice[] slices(List<LeafReaderContext> segments) {
                    return slices(segments, documentsASegment, 1);
                }
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static IndexReader index(int documentsASegment) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        Directory directory = new ByteBuffersDirectory();
        IndexWriterConfig config =
                new IndexWriterConfig().setMergePolicy(NoMergePolicy.INSTANCE).setMaxBufferedDocs(documentsASegment);
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (int i = 0; i < SEGMENTS * documentsASegment; i++) {
                String text = random.ints(WORDS_A_DOCUMENT, 0, VOCABULARY)
                        .mapToObj(SlicedSearch::word)
                        .collect(Collectors.joining(" "));
                writer.addDocument(List.of(new TextField(FIELD, text, Field.Store.NO)));
            }
        }
        return DirectoryReader.open(directory);
    }

    private static String word(int number) {
        return "w" + number;
    }

    private static Query query(int number) {
        BooleanQuery.Builder anyOf = new BooleanQuery.Builder();
        for (int term = 3 * number; term < 3 * number + 3; term++) {
            anyOf.add(new TermQuery(new Term(FIELD, word(term))), BooleanClause.Occur.SHOULD);
        }
        return anyOf.build();
    }

    @Override
    public void round(int caller) throws IOException {
        Waits.check(sumOfBestDocuments(searcher) == bestDocuments, "one thread finds other documents");
    }

    private long sumOfBestDocuments(IndexSearcher with) throws IOException {
        long sum = 0;
        for (Query query : queries) {
            sum += Arrays.stream(with.search(query, 10).scoreDocs)
                    .mapToLong(hit -> hit.doc)
                    .sum();
        }
        return sum;
    }
}
