#include "tuner/report/plot.h"

#include <math.h>
#include <string.h>

enum { USUAL_HEIGHT = 250, MOST_TICKS = 16, LETTER_WIDTH = 7 };

/* Paths from a glyph's centre. */
static const char *const outlines[] = {
    [GLYPH_CIRCLE] = "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    [GLYPH_SQUARE] = "m-4.5-4.5h9v9h-9z",
    [GLYPH_DIAMOND] = "m0-6l6 6l-6 6l-6-6z",
    [GLYPH_UP] = "m0-6l6 11h-12z",
    [GLYPH_DOWN] = "m0 6l6-11h-12z",
    [GLYPH_CROSS] =
        "m0-2.5l3.5-3.5l2.5 2.5l-3.5 3.5l3.5 3.5l-2.5 2.5l-3.5-3.5l-3.5 3.5l-2.5-2.5l3.5-3.5l-3.5-3.5l2.5-2.5z"};

void axis_include(axis *scale, double value) {
    if (!(value > 0)) return;
    scale->low = scale->high > 0 ? fmin(scale->low, value) : value;
    scale->high = fmax(scale->high, value);
}

void axis_settle(axis *scale) {
    if (scale->high == 0) scale->low = scale->high = 1;
    scale->is_log |= scale->high > 4 * scale->low;
    if (scale->is_log) {
        double room = fmax(1.15, pow(scale->high / scale->low, 0.07));
        room = fmax(room, sqrt(5 * scale->low / scale->high));
        scale->low /= room;
        scale->high *= room;
    } else {
        /* Noise of a percent must not fill the chart. */
        double room = fmax(0.12 * (scale->high - scale->low), 0.05 * scale->high);
        scale->low -= room;
        scale->high += room;
    }
}

static double share_along(const axis *scale, double value) {
    double share = scale->is_log ? log(value / scale->low) / log(scale->high / scale->low)
                                 : (value - scale->low) / (scale->high - scale->low);
    return fmin(fmax(share, 0), 1);
}

spot plot_spot(const plot *chart, double x, double y) {
    return (spot){chart->left + share_along(&chart->x, x) * (chart->right - chart->left),
                  chart->bottom - share_along(&chart->y, y) * (chart->bottom - chart->top)};
}

static size_t linear_ticks(const axis *scale, double ticks[MOST_TICKS]) {
    double rough = (scale->high - scale->low) / 5.5, power = pow(10, floor(log10(rough)));
    double stride = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    if (scale->label == as_count) stride = fmax(stride, 1);
    size_t count = 0;
    for (double first = ceil(scale->low / stride); count < MOST_TICKS; count++)
        if ((ticks[count] = (first + (double)count) * stride) > scale->high) break;
    return count;
}

static size_t log_ticks(const axis *scale, int room, double ticks[MOST_TICKS]) {
    static const double multiples[] = {1, 2, 5};
    double decades = log10(scale->high / scale->low);
    int stride = (int)ceil(decades / 6), first = stride * (int)floor(log10(scale->low) / stride);
    size_t count = 0;
    for (int power = first; pow(10, power) <= scale->high; power += stride)
        for (size_t i = 0; i < (3 * decades < room ? COUNT(multiples) : 1) && count < MOST_TICKS; i++) {
            ticks[count] = multiples[i] * pow(10, power);
            count += ticks[count] >= scale->low && ticks[count] <= scale->high;
        }
    return count;
}

/* `room` is for so many labels, roughly. */
static size_t ticks_of(const axis *scale, int room, double ticks[MOST_TICKS]) {
    return !scale->label ? 0 : scale->is_log ? log_ticks(scale, room, ticks) : linear_ticks(scale, ticks);
}

void plot_line(plot *chart, spot from, spot to, const char *classes) {
    markup(chart->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", classes, from.x, from.y, to.x, to.y);
}

void plot_level(plot *chart, double y, const char *classes) {
    if (y > 0) plot_line(chart, plot_spot(chart, chart->x.low, y), plot_spot(chart, chart->x.high, y), classes);
}

void plot_tick(plot *chart, double x, const char *label) {
    double at = plot_spot(chart, x, chart->y.low).x, half = (double)strnlen(label, 12) * LETTER_WIDTH / 2;
    plot_line(chart, (spot){at, chart->top}, (spot){at, chart->bottom}, "grid");
    markup(chart->out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">%.12s</text>", fmin(at, PLOT_WIDTH - half),
           chart->bottom + 16, label);
}

void plot_open(plot *chart, const char *description) {
    double ticks[MOST_TICKS];
    if (!chart->height) chart->height = USUAL_HEIGHT;
    size_t count = ticks_of(&chart->y, chart->height / 32, ticks), widest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t width = strlen(without_zeros(chart->y.label(ticks[i])).words);
        if (width > widest) widest = width;
    }
    chart->left = 8 + (double)widest * LETTER_WIDTH;
    chart->right = PLOT_WIDTH - 8;
    chart->top = 10;
    chart->bottom = chart->height - 40;
    markup(chart->out, "<svg class=\"plot\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", PLOT_WIDTH,
           chart->height, description);
    for (size_t i = 0; i < count; i++) {
        plot_level(chart, ticks[i], "grid");
        markup(chart->out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"end\">%s</text>", chart->left - 6,
               plot_spot(chart, chart->x.low, ticks[i]).y + 4, without_zeros(chart->y.label(ticks[i])).words);
    }
    count = ticks_of(&chart->x, 6, ticks);
    for (size_t i = 0; i < count; i++) plot_tick(chart, ticks[i], without_zeros(chart->x.label(ticks[i])).words);
    plot_line(chart, (spot){chart->left, chart->bottom}, (spot){chart->right, chart->bottom}, "edge");
    markup(chart->out, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", (chart->left + chart->right) / 2,
           chart->height - 5, chart->x.title);
}

void plot_close(plot *chart) { markup(chart->out, "</svg>\n"); }

bool plot_claim(plot *chart, spot at) {
    bool *taken = &chart->taken[(int)at.y / PLOT_CELL][(int)at.x / PLOT_CELL], was_free = !*taken;
    *taken = true;
    return was_free;
}

void plot_release_all(plot *chart) { memset(chart->taken, 0, sizeof chart->taken); }

void plot_open_mark(plot *chart, spot at, glyph form, const char *classes) {
    markup(chart->out, "<path class=\"mark %s\" d=\"M%.1f %.1f%s\"><title>", classes, at.x, at.y, outlines[form]);
}

void plot_close_mark(plot *chart) { markup(chart->out, "</title></path>\n"); }

void legend_line(text *out, const char *classes, const char *name) {
    markup(out, "<span><svg viewBox=\"0 0 16 14\"><path class=\"%s\" d=\"M0 7h16\"/></svg>%s</span>", classes, name);
}

void legend_glyph(text *out, glyph form, const char *classes, const char *name) {
    markup(out, "<span><svg viewBox=\"0 0 16 14\"><path class=\"mark %s\" d=\"M8 7%s\"/></svg>%s</span>", classes,
           outlines[form], name);
}
