// Every instanced model: into a shadow map (SHADOW), solid, or translucent (CLEAR).
// A PAINTED one has its own colours and a texture in place of a pattern.
// The names in capitals come from Form and PATTERNS.

#ifdef VERTEX
#define SHARED out
#else
#define SHARED in
#endif
#if !SHADOW
SHARED vec3 world_point, world_normal, local_point, local_normal;
flat SHARED vec4 color, accent, finish, turn;
flat SHARED vec3 half_size, flow;
#endif
#if PAINTED
SHARED vec2 paint_uv;
SHARED vec3 paint_color;
#endif

#ifdef VERTEX
layout(location = 0) in vec4 vertex;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 place;  // position, slot
layout(location = 3) in vec4 rotation;
layout(location = 4) in vec4 scale;
layout(location = 5) in vec4 color_opacity;
layout(location = 6) in vec4 accent_glow;
layout(location = 7) in vec4 surface;  // pattern, its size, gloss, form
layout(location = 8) in vec4 motion;   // flow, spin
#if PAINTED
layout(location = 9) in vec2 vertex_uv;
layout(location = 10) in vec3 vertex_color;
#endif
uniform samplerBuffer poses;
uniform float plane_radius;

void main() {
    int row = 2 * (int(place.w) + 1);
    float half_spin = 0.5 * motion.w * time;
    vec4 body = compose(vec4(0.0, sin(half_spin), 0.0, cos(half_spin)), texelFetch(poses, row + 1));
    vec3 origin = texelFetch(poses, row).xyz + rotate(body, place.xyz);
    vec4 q = compose(body, rotation);
    vec3 p = vertex.xyz * scale.xyz + vec3(0.0, vertex.w * scale.w, 0.0);
    if (int(surface.w) == PLANE) p = p * plane_radius + unrotate(q, eye - origin) * vec3(1.0, 0.0, 1.0);
    vec3 point = origin + rotate(q, p);
    gl_Position = eye_to_clip * (world_to_eye * vec4(point, 1.0));
#if !SHADOW
    world_point = point;
    local_point = p;
    local_normal = normalize(normal / scale.xyz);
    world_normal = rotate(q, local_normal);
    color = color_opacity;
    accent = accent_glow;
    finish = surface;
    turn = q;
    half_size = scale.xyz + vec3(0.0, scale.w, 0.0);
    flow = motion.xyz;
#endif
#if PAINTED
    paint_uv = vertex_uv;
    paint_color = vertex_color;
#endif
}
#elif SHADOW
void main() {}
#else
uniform sampler2DArrayShadow shadows;
uniform mat4 world_to_shadow[2];
uniform float shadow_texel[2];  // metres
uniform float fog;
uniform sampler2D image;
#if POOLS
uniform vec3 pool_center[POOLS], pool_half_size[POOLS], pool_color[POOLS];
uniform vec4 pool_turn[POOLS];
#endif
out vec4 pixel;

// A square wave from -1 to 1 with period 2, averaged over a pixel of width w.
vec2 wave(vec2 x, vec2 w) {
    return 2.0 * (abs(fract(0.5 * (x - 0.5 * w)) - 0.5) - abs(fract(0.5 * (x + 0.5 * w)) - 0.5)) / w;
}

// Lines at the whole numbers, which fade where they would be finer than a pixel.
vec2 rules(vec2 x, vec2 w, float thickness) {
    vec2 drawn = max(vec2(thickness), w);
    return clamp((0.5 * drawn - abs(fract(x + 0.5) - 0.5)) / w + 0.5, 0.0, 1.0) * thickness / drawn;
}

// How much of the accent colour shows. All patterns share their terms, since software GL runs every branch.
float accent_share(int pattern, int form, vec3 n) {
    vec3 facing = abs(local_normal), p = local_point - flow * time;
    bool top = facing.y >= max(facing.x, facing.z) || pattern == STRATA;
    vec2 uv = top ? p.xz : facing.x > facing.z ? p.zy : p.xy;
    if (pattern == PLANKS && top && half_size.x > half_size.z) uv = uv.yx;
    if (pattern == ARROWS) {
        vec2 ahead = flow.xz == vec2(0.0) ? vec2(0.0, -1.0) : normalize(flow.xz);
        uv = vec2(dot(p.xz, ahead) + 0.7 * abs(dot(local_point.xz, vec2(-ahead.y, ahead.x))), 0.0);
    }
    if (pattern == STRIPES) uv = vec2(form >= ROUND ? p.y : p.x + p.y + p.z, 0.0);
    if (pattern == BALL) uv = p.xz * finish.y / (1.01 * max(half_size.x, half_size.z));
    vec2 cell = uv / finish.y;
    if (pattern == BRICKS) cell.y *= 2.0;
    vec2 w = fwidth(cell) + 1e-4;
    if (pattern == BRICKS) cell.x += 0.5 * floor(cell.y);
    vec2 square = wave(cell, w), rule = rules(cell, w, pattern == GRID ? 0.03 : 0.07);
    float tone = fract(dot(floor(cell), vec2(pattern == BRICKS ? 0.37 : 0.0, 0.618))) * saturate(1.0 - w.y);

    if (pattern == CHECKER) return 0.5 + 0.5 * square.x * square.y;
    if (pattern == STRIPES || pattern == ARROWS) return 0.5 + 0.5 * square.x;
    if (pattern == GRID) return max(max(rule.x, rule.y), 0.09 + 0.07 * square.x * square.y);
    if (pattern == PLANKS) return max(rule.y, 0.4 * tone);
    if (pattern == BRICKS) return max(max(rule.x, rule.y), 0.45 * tone);
    if (pattern == BALL) {
        float side = form == TURNED ? 1.0 : clamp(p.y / (w.x * half_size.x + w.y * half_size.z), -1.0, 1.0);
        return 0.5 + 0.5 * square.x * square.y * side;
    }
    float grain = texture(noise, cell * 0.05).g;
    if (pattern == SPECKLE) return smoothstep(0.35, 0.8, grain);
    if (pattern == STRATA) {
        float band = abs(fract(world_point.y / finish.y + 0.5 * grain) - 0.5);
        return saturate(smoothstep(0.96, 0.7, n.y) * (0.55 + band) + 0.6 * (grain - 0.35));
    }
    return 0.0;
}

float sunshine(vec3 n) {
    const float lift = 0.7 + 0.6 * TAPS;  // texels, so that no tap finds the surface itself
    vec3 near = (world_to_shadow[0] * vec4(world_point + n * shadow_texel[0] * lift, 1.0)).xyz;
    vec3 far = (world_to_shadow[1] * vec4(world_point + n * shadow_texel[1] * lift, 1.0)).xyz;
    bool close = CASCADES == 1 || all(lessThan(abs(near), vec3(0.98)));
    vec3 at = close ? near : far;
    vec4 lookup = vec4(0.5 * at.xy + 0.5, close ? 0.0 : 1.0, 0.5 * at.z + 0.5 - 0.3 / SHADOW_TEXELS);
    float lit = 0.0;
    for (int x = 0; x < TAPS; x++)
        for (int y = 0; y < TAPS; y++)
            lit += texture(shadows, lookup + vec4((vec2(x, y) - 0.5 * (TAPS - 1)) * 1.2 / SHADOW_TEXELS, 0.0, 0.0));
    return mix(lit / (TAPS * TAPS), 1.0, smoothstep(0.85, 1.0, max(max(abs(at.x), abs(at.y)), at.z)));
}

void main() {
    int pattern = int(finish.x), form = int(finish.w);
    vec3 to_eye = eye - world_point;
    float range = length(to_eye);
    to_eye /= range;
    vec3 flat_normal = normalize(world_normal) * (gl_FrontFacing ? 1.0 : -1.0), n = flat_normal;
#if PAINTED
    vec4 texel = texture(image, paint_uv, -0.7);
    if (texel.a < 0.5) discard;
    vec3 albedo = color.rgb * paint_color * texel.rgb * texel.rgb;
#else
    float share = accent_share(pattern, form, n);
    if (form == PLANE) share = mix(0.15, share, saturate(12.0 * abs(dot(n, to_eye)) - 0.2));
    vec3 albedo = mix(color.rgb, accent.rgb, share);
#endif
    float gloss = finish.z, opacity = color.a;

    // Edges are shaded as if chamfered, which keeps stacked blocks apart to the eye.
    float pixel_size = 2.0 * range / (picture_size.y * eye_to_clip[1][1]);
    float thinnest = min(half_size.x, min(half_size.y, half_size.z));
    float chamfer = max(min(0.1 * thinnest, 0.04), 0.7 * pixel_size);
    vec3 inset = half_size - abs(local_point), outward = sign(local_point);
    if (form == TURNED) {
        float radius = length(local_point.xz) + 1e-9;
        inset.xz = vec2(half_size.x - radius);
        outward.xz = local_point.xz / radius;
    }
    vec3 rim = clamp((chamfer - inset) / pixel_size + 0.5, 0.0, 1.0);
    rim *= form == TURNED ? step(abs(local_normal.yyy) * vec3(-1, 1, -1), vec3(-0.5, 0.5, -0.5)) : 1.0 - abs(local_normal);
    rim *= form == BOX || form == TURNED ? saturate(0.5 * thinnest / pixel_size) : 0.0;
    float edge = max(rim.x, max(rim.y, rim.z));
    n = normalize(n + 0.7 * rotate(turn, rim * outward));
    albedo *= 1.0 - 0.1 * edge;

#if CLEAR
    if (pattern == WATER) {
        if (local_normal.y > 0.5) {
            vec2 uv = (local_point.xz - flow.xz * time) * 0.07;
            vec2 ripple = texture(noise, uv + time * 0.011).rg + texture(noise, uv.yx * 1.3 - time * 0.014).gr - 1.0;
            n = normalize(flat_normal + 0.28 * vec3(ripple.x, 0.0, ripple.y));
            albedo += 0.16 * smoothstep(0.05, 0.0, abs(ripple.x + ripple.y));
        }
    }
#endif
    float facing = saturate(dot(n, to_eye)), grazing = (1.0 - facing) * (1.0 - facing);
    float lit = sunshine(flat_normal) * saturate(6.0 * dot(flat_normal, sun));
    vec3 ambient = mix(bounce, skylight, 0.5 + 0.5 * n.y) * (1.08 - 0.16 * n.y * n.y + 0.1 * n.z + 0.04 * n.x);
    ambient *= 1.0 + 0.45 * albedo;  // light that has bounced twice keeps shaded sides from turning grey
    vec3 light = albedo * (ambient + sunlight * lit * saturate(0.1 + 0.9 * dot(n, sun)));
    float shine = gloss * gloss * lit * pow(saturate(dot(n, normalize(sun + to_eye))), 8.0 + 200.0 * gloss * gloss);
    float mirror = gloss * (0.04 + 0.6 * grazing * grazing);
    light = mix(light, air(reflect(-to_eye, n)), mirror) + sunlight * shine;
    light = mix(light, albedo * (1.1 + 0.5 * facing) + 0.2 * grazing, accent.a);

#if POOLS && !CLEAR
    for (int i = 0; i < POOLS; i++) {
        vec3 inside = unrotate(pool_turn[i], world_point - pool_center[i]);
        float depth = pool_half_size[i].y - inside.y;
        if (all(lessThan(abs(inside), pool_half_size[i] + vec3(0.01, 0.0, 0.01)))) {
            light = mix(light, pool_color[i] * (0.25 + 0.2 * lit), depth / (depth + 1.5));
            light += 0.35 * smoothstep(0.05, 0.02, depth);  // foam at the waterline
        }
    }
#endif
#if CLEAR
    opacity = saturate(opacity + mirror + shine + 0.3 * edge);
    float height = 0.5 + 0.5 * local_point.y / half_size.y;
    if (pattern == FIELD) {
        // A sensor is a veil of light that is brightest at its foot and along its outline.
        float pulse = 0.85 + 0.15 * sin(12.0 * height - 3.0 * time);
        opacity = form == ROUND ? color.a * (0.35 + 1.6 * grazing) : color.a * pulse * (1.5 - 1.35 * height);
        opacity = saturate(opacity + edge * (0.8 - 0.6 * height));
        light = albedo * (1.1 + 0.5 * edge);
    }
    if (pattern == FLAME) {
        light = 1.6 * mix(accent.rgb, color.rgb, saturate(1.6 * height + 0.6 * grazing));
        opacity = color.a * saturate(1.15 - height) * saturate(2.0 * facing);
    }
#endif
    float haze = range * fog;
    light = mix(air(-to_eye), light, exp(-haze * (0.25 + haze)));
    pixel = vec4(displayed(light), opacity);
}
#endif
