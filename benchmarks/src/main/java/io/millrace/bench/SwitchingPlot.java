package io.millrace.bench;

import io.millrace.bench.rows.Contender;
import io.millrace.bench.rows.Switching;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.text.NumberFormat;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.CombinedDomainXYPlot;
import org.jfree.chart.plot.IntervalMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.title.TextTitle;
import org.jfree.chart.ui.Layer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Plots threads and throughput over time while the load switches between computing and blocking. */
final class SwitchingPlot {
    private static final Color SHADE = new Color(0xEEEEEE);

    private record Line(String label, Color colour, List<Switching.Sample> samples) {}

    private SwitchingPlot() {}

    static void draw(Duration phase, Path file) throws IOException {
        System.setProperty("java.awt.headless", "true");
        Switching.run(Contender.MILLRACE_DEFAULT, phase.dividedBy(10));
        List<Line> lines = List.of(
                new Line(
                        "Millrace, no settings", new Color(0x0072B2), Switching.run(Contender.MILLRACE_DEFAULT, phase)),
                new Line(
                        "ThreadPoolExecutor, 256 threads",
                        new Color(0xE69F00),
                        Switching.run(Contender.TPE_256, phase)),
                new Line(
                        "ThreadPoolExecutor, one thread a core",
                        new Color(0x009E73),
                        Switching.run(Contender.TPE, phase)));
        double phaseSeconds = phase.toMillis() / 1e3;
        NumberAxis time = new NumberAxis("seconds");
        time.setRange(0, Switching.PHASES * phaseSeconds);
        time.setTickUnit(new NumberTickUnit(phaseSeconds / 2));
        CombinedDomainXYPlot panels = new CombinedDomainXYPlot(time);
        panels.setGap(16);
        panels.add(panel(lines, Switching.Sample::tasksASecond, new NumberAxis("tasks a second"), phaseSeconds), 3);
        panels.add(
                panel(lines, sample -> Math.max(1, sample.inTask()), threadAxis("threads in a task"), phaseSeconds), 3);
        panels.add(panel(lines, Switching.Sample::threads, threadAxis("threads alive"), phaseSeconds), 2);
        JFreeChart chart = new JFreeChart(
                "A load that switches between computing and blocking",
                new Font(Font.SANS_SERIF, Font.BOLD, 18),
                panels,
                true);
        panels.setFixedLegendItems(panels.getSubplots().get(0).getLegendItems());
        chart.addSubtitle(new TextTitle(
                "White: tasks compute for 500 µs. Grey: they compute for 50 µs and sleep for 5 ms. "
                        + Runtime.getRuntime().availableProcessors() + " cores, JDK "
                        + Runtime.version().feature() + ".",
                new Font(Font.SANS_SERIF, Font.PLAIN, 13)));
        chart.setBackgroundPaint(Color.WHITE);
        ChartUtils.saveChartAsPNG(file.toFile(), chart, 960, 680);
    }

    private static ValueAxis threadAxis(String label) {
        LogAxis axis = new LogAxis(label);
        axis.setBase(4);
        axis.setTickUnit(new NumberTickUnit(1));
        axis.setNumberFormatOverride(NumberFormat.getIntegerInstance(Locale.ROOT));
        axis.setRange(0.8, 2.0 * Math.max(256, 4 * Runtime.getRuntime().availableProcessors()));
        return axis;
    }

    private static XYPlot panel(
            List<Line> lines, ToDoubleFunction<Switching.Sample> value, ValueAxis axis, double phaseSeconds) {
        XYSeriesCollection data = new XYSeriesCollection();
        XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer(true, false);
        for (Line line : lines) {
            XYSeries series = new XYSeries(line.label());
            line.samples().forEach(sample -> series.add(sample.seconds(), value.applyAsDouble(sample)));
            renderer.setSeriesPaint(data.getSeriesCount(), line.colour());
            renderer.setSeriesStroke(data.getSeriesCount(), new BasicStroke(2));
            data.addSeries(series);
        }
        XYPlot panel = new XYPlot(data, null, axis, renderer);
        for (int phase = 1; phase < Switching.PHASES; phase += 2) {
            panel.addDomainMarker(
                    new IntervalMarker(phase * phaseSeconds, (phase + 1) * phaseSeconds, SHADE), Layer.BACKGROUND);
        }
        return panel;
    }
}
