#pragma once
__constant__ float taps[TAPS];
__constant__ double gain;
