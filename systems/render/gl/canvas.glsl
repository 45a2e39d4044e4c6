// Rounded boxes, images and pieces of text, in pixels from the top left.

#ifdef VERTEX
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 box;  // x, y, width, height
layout(location = 2) in vec4 color_opacity;
layout(location = 3) in vec4 detail;  // place in the atlas (-1 for a box, -2 for an image), corner radius, fade to the right
out vec2 inside;
flat out vec4 color, style;
flat out vec2 size;

void main() {
    size = box.zw;
    inside = corner * size;
    color = color_opacity;
    style = detail;
    gl_Position = vec4((2.0 * (box.xy + inside) / picture_size - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
#else
uniform sampler2D atlas, image;
in vec2 inside;
flat in vec4 color, style;
flat in vec2 size;
out vec4 pixel;

void main() {
    vec2 past = max(abs(inside - 0.5 * size) - 0.5 * size + style.z, 0.0);
    float cover = style.z > 0.0 ? saturate(style.z + 0.5 - length(past)) : 1.0;
    if (style.x >= 0.0) cover = texelFetch(atlas, ivec2(style.xy + inside), 0).r;
    pixel = vec4(color.rgb, color.a * cover * (1.0 - style.w * smoothstep(0.35, 1.0, inside.x / size.x)));
    vec4 texel = texture(image, inside / size);
    if (style.x < -1.5) pixel *= texel;
}
#endif
