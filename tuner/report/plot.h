/* Charts as inline SVG: axes, marks and lines. Colours come from the classes of the style sheet. */
#ifndef REPORT_PLOT_H
#define REPORT_PLOT_H

#include "tuner/report/markup.h"
#include "tuner/report/units.h"

enum { PLOT_WIDTH = 400, PLOT_TALLEST = 430, PLOT_CELL = 3 };

/* A zeroed struct has no values yet. */
typedef struct axis {
    double low, high;
    bool is_log;
    wording *label; /* NULL: the caller places the ticks */
    const char *title;
} axis;

/* Ignores a value that is not positive. */
void axis_include(axis *scale, double value);

/* Leaves room around the values. The scale becomes logarithmic when they span more than a factor of four. */
void axis_settle(axis *scale);

typedef struct plot {
    text *out;
    axis x, y;
    int height;                      /* 0 for the usual one */
    double left, right, top, bottom; /* of the area within the axes */
    bool taken[PLOT_TALLEST / PLOT_CELL + 1][PLOT_WIDTH / PLOT_CELL + 1];
} plot;

typedef struct spot {
    double x, y;
} spot;

typedef enum glyph { GLYPH_CIRCLE, GLYPH_SQUARE, GLYPH_DIAMOND, GLYPH_UP, GLYPH_DOWN, GLYPH_CROSS } glyph;

/* Draws the axes. `description` is for a screen reader. */
void plot_open(plot *chart, const char *description);
void plot_close(plot *chart);

spot plot_spot(const plot *chart, double x, double y);
void plot_tick(plot *chart, double x, const char *label);

/* False when something was drawn there already. That bounds a chart's size, however many points it has. */
bool plot_claim(plot *chart, spot at);
void plot_release_all(plot *chart);

/* What is written between these two is the mark's tooltip. */
void plot_open_mark(plot *chart, spot at, glyph form, const char *classes);
void plot_close_mark(plot *chart);

void plot_line(plot *chart, spot from, spot to, const char *classes);

/* A line across the chart. Nothing for 0. */
void plot_level(plot *chart, double y, const char *classes);

/* An entry of a legend, in HTML. `classes` has a colour, and `rule` or `dashed` for a line. */
void legend_line(text *out, const char *classes, const char *name);
void legend_glyph(text *out, glyph form, const char *classes, const char *name);

#endif
