// Lines of a steady width on the screen, with round, smooth ends.

#ifdef VERTEX
layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 start;
layout(location = 2) in vec3 end;
layout(location = 3) in vec4 color_opacity;
layout(location = 4) in float width;
uniform float near;
noperspective out vec2 offset;  // pixels along and across, from the start
flat out vec4 color;
flat out vec2 extent;  // length and half width, in pixels

void main() {
    vec4 a = eye_to_clip * (world_to_eye * vec4(start, 1.0)), b = eye_to_clip * (world_to_eye * vec4(end, 1.0));
    float limit = 1.01 * near;
    bool hidden = a.w < limit && b.w < limit;
    if (a.w < limit) a = mix(a, b, (limit - a.w) / (b.w - a.w));
    else if (b.w < limit) b = mix(b, a, (limit - b.w) / (a.w - b.w));
    vec2 span = 0.5 * picture_size * (b.xy / b.w - a.xy / a.w);
    extent = vec2(length(span), max(0.5 * width * picture_size.y / 720.0, 0.55));
    vec2 along = extent.x > 1e-3 ? span / extent.x : vec2(1.0, 0.0);
    vec2 reach = (2.0 * corner - 1.0) * (extent.y + 1.0);
    offset = reach + vec2(corner.x * extent.x, 0.0);
    color = color_opacity;
    vec4 at = corner.x < 0.5 ? a : b;
    at.xy += (along * reach.x + vec2(-along.y, along.x) * reach.y) * 2.0 / picture_size * at.w;
    gl_Position = hidden ? vec4(2.0, 2.0, 2.0, 1.0) : at;
}
#else
noperspective in vec2 offset;
flat in vec4 color;
flat in vec2 extent;
out vec4 pixel;

void main() {
    float away = length(offset - vec2(clamp(offset.x, 0.0, extent.x), 0.0));
    pixel = vec4(color.rgb, color.a * saturate(extent.y + 0.5 - away));
}
#endif
